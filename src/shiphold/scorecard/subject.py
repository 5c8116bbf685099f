"""What is to be scored, and how it came about."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Self

import numpy as np
from msgspec import Struct

from shiphold.records.evidence.screens import Screen
from shiphold.records.evidence.trust import Trust
from shiphold.records.manifest import (
    Declared,
    Exposure,
    JudgeInfo,
    Manifest,
    Policy,
    Repeats,
    Stop,
    VariantInfo,
)
from shiphold.records.results import CaseInfo
from shiphold.records.rows import Rows
from shiphold.records.table import Table
from shiphold.stats.types import Counts, Flags
from shiphold.suite.schema.policy import Rules

FINISHED = Stop("finished")
ONCE = Repeats.exactly(1)
_UNEXPOSED = Exposure()
_KILLED = Stop("interrupted", "the run was killed, or is still going")


class Origin(Struct, frozen=True):
    """Where trials of a variant are kept: a run or a results file, and their name there."""

    path: str
    variant: str
    score: tuple[str, ...] = ()
    """The rules of `--score` that a log was read with."""


class LeftOut(Struct, frozen=True):
    """What is shown and kept out of the headline."""

    judges: tuple[str, ...] = ()
    """Those that are not calibrated."""
    unsound_cases: tuple[str, ...] = ()
    """Those that failed a screen."""
    unchecked_cases: tuple[str, ...] = ()
    """Those whose only checks are such judges."""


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
    manifests: tuple[Manifest, ...] = ()
    """Of the runs behind the trials, the candidate's last. Empty unless all come from runs."""
    origins: dict[str, list[Origin]] = field(default_factory=dict)
    builds: dict[str, VariantInfo] = field(default_factory=dict)
    judges: dict[str, JudgeInfo] = field(default_factory=dict)
    trust: Trust = field(default_factory=Trust)
    left_out: LeftOut = field(default_factory=LeftOut)
    narrowed: Rules | None = None
    """The rules, with a margin that allows for the judges' errors."""
    views: int = 1
    """How many views of the results may block."""

    @classmethod
    def of_run(
        cls, manifest: Manifest, table: Table, run: str | None, trust: Trust | None = None
    ) -> Self:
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
            manifests=(manifest,),
            origins={name: [Origin(run, name)] for name in conditions.variants if run},
            builds=conditions.variants,
            judges=conditions.judges,
            trust=trust or Trust(),
        )

    @property
    def rules(self) -> Rules:
        return self.narrowed or self.policy.gate

    @property
    def declared(self) -> Declared:
        return self.manifests[-1].declared if self.manifests else Declared()

    @property
    def sharers(self) -> int:
        """How many comparisons share the error rates. A gate placed its bets for all of its own."""
        return (len(self.table.variants) - 1 if self.gated else len(self.candidates)) * self.views

    @cached_property
    def screens(self) -> dict[str, Screen]:
        """Those that hold for the cases as they were run."""
        free = (each.free_screens.failed for each in self.manifests if each.free_screens)
        return self.trust.with_screens(chain.from_iterable(free)).screens_of(self.cases)

    @cached_property
    def in_headline(self) -> Flags:
        return ~self.flagged((*self.left_out.unsound_cases, *self.left_out.unchecked_cases))

    def headline_rows(self, rows: Rows) -> Rows:
        return rows if self.in_headline.all() else rows.at(self.in_headline[rows["case"]])

    def flagged(self, cases: Iterable[str]) -> Flags:
        if not (names := set(cases)):
            return np.zeros(len(self.ids), bool)
        return np.array([case in names for case in self.ids])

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
        return self._grouped(attrgetter("category"))

    @cached_property
    def sets(self) -> dict[str, list[int]]:
        return self._grouped(attrgetter("set"))

    @cached_property
    def mixed_categories(self) -> dict[tuple[str, str], list[int]]:
        """By category and set, for the categories whose cases are not all in one set."""
        members: dict[tuple[str, str], list[int]] = {}
        for category, positions in self.categories.items() if self.sets else ():
            sets = {place: self.cases[self.ids[place]].set or "none" for place in positions}
            if len({*sets.values()}) > 1:
                for place, name in sets.items():
                    members.setdefault((category, name), []).append(place)
        return dict(sorted(members.items()))

    def _grouped(self, group_of: Callable[[CaseInfo], str | None]) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        if any(map(group_of, self.cases.values())):
            for position, case in enumerate(self.ids):
                if (info := self.cases.get(case)) and (group := group_of(info)):
                    members.setdefault(group, []).append(position)
        return dict(sorted(members.items()))

    def resume(self, options: str = "") -> str | None:
        """The command that carries this run on."""
        if self.run is None or not self.has_agent:
            return None
        command = "gate" if self.gated else "run"
        return f"shiphold {command} --resume {shlex.quote(self.run)} {options}".rstrip()
