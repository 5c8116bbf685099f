"""What is to be scored, and how it came about."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shiphold.records.manifest import Exposure, Manifest, Policy, Repeats, Stop
from shiphold.records.results import CaseInfo
from shiphold.records.table import Table
from shiphold.stats.types import Counts, Flags

FINISHED = Stop("finished")
ONCE = Repeats.exactly(1)
_UNEXPOSED = Exposure()
_KILLED = Stop("interrupted", "the run was killed, or is still going")


@dataclass(frozen=True, kw_only=True)
class Subject:
    name: str
    table: Table
    cases: dict[str, CaseInfo]
    policy: Policy
    baseline: str | None = None
    baseline_is_guess: bool = False
    candidates: tuple[str, ...] = ()
    repeats: Repeats = ONCE
    """The rounds that were planned."""
    gated: bool = False
    """Whether a gate chose the trials, round by round."""
    single_trial: bool = False
    stop: Stop = FINISHED
    rewritten: tuple[str, ...] = ()
    """Cases whose content differs between two runs, which are therefore not paired."""
    gate_changes: tuple[str, ...] = ()
    exposure: Exposure = _UNEXPOSED
    run_policy: Policy | None = None
    """The policy that the run was made under, which `policy` may have replaced."""
    run: str | None = None
    has_agent: bool = False
    """Whether the trials were calls that the run made, so that it could make more."""
    grading: int = 0
    seconds: float | None = None

    @classmethod
    def of_run(cls, manifest: Manifest, table: Table, run: str | None) -> Self:
        conditions = manifest.conditions
        baseline = conditions.baseline
        return cls(
            name=manifest.suite,
            table=table,
            cases=conditions.cases,
            policy=conditions.policy,
            baseline=baseline,
            candidates=tuple(name for name in conditions.variants if baseline and name != baseline),
            repeats=manifest.repeats,
            gated=manifest.command == "gate",
            single_trial=manifest.repeats.max == 1,
            stop=manifest.stop or _KILLED,
            gate_changes=manifest.gate_changes,
            exposure=manifest.exposure,
            run_policy=conditions.policy,
            run=run,
            has_agent=manifest.has_agent,
            grading=manifest.grading,
            seconds=manifest.seconds,
        )

    @property
    def is_own_policy(self) -> bool:
        return self.policy == self.run_policy

    @cached_property
    def ids(self) -> list[str]:
        return self.table.cases

    def named(self, cases: Flags | Counts) -> list[str]:
        """The ids of the cases that are flagged, or at these positions."""
        positions = np.flatnonzero(cases) if cases.dtype == bool else cases
        return [self.ids[position] for position in positions.tolist()]

    @cached_property
    def categories(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for position, case in enumerate(self.ids):
            if (info := self.cases.get(case)) and info.category:
                members.setdefault(info.category, []).append(position)
        return dict(sorted(members.items()))

    def resume(self, options: str = "") -> str | None:
        """The command that carries this run on."""
        if self.run is None or not self.has_agent:
            return None
        command = "gate" if self.gated else "run"
        return f"shiphold {command} --resume {shlex.quote(self.run)} {options}".rstrip()
