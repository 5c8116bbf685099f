"""The version that drift watches, and what a run of it says."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from shiphold import values
from shiphold.errors import InputError
from shiphold.gating.baselines.alias import rebuilt
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run, signature
from shiphold.gating.existing.replays import refuse_replays
from shiphold.gating.existing.sources import subject_of
from shiphold.gating.loop import Watcher, play
from shiphold.gating.options import Options
from shiphold.records.audit_entry import Objection
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import VariantInfo
from shiphold.records.marks import Mark, Tally
from shiphold.records.registry.releases import Releases
from shiphold.release.proposal import PRODUCTION
from shiphold.runner.conditions import agent_differences, version_id
from shiphold.runner.eval_files import name_of
from shiphold.scorecard.reasons.health import health_reasons, stop_reasons
from shiphold.suite.load import load_suite
from shiphold.suite.simulators import simulators_to_play
from shiphold.wording import count

WHOLE_SHARE = 0.8
"""Of the rounds that are wanted, how many must have no gap."""


class Released:
    """What `production` points to, or else the suite's baseline variant."""

    def __init__(self, suite_file: Path) -> None:
        self.suite = load_suite(suite_file)
        releases = Releases(suite_file)
        if flaws := releases.verify().flaws:
            message = f"{flaws[0].message}, so the log is no evidence. Restore it from git"
            raise InputError(message, releases.log.path, flaws[0].line)
        self.log, self._releases = releases.log, releases
        self._simulators = simulators_to_play(releases.written)
        self._version = releases.current(PRODUCTION)
        self.name = self._version.name if self._version else self.suite.baseline

    def play(self, watcher: Watcher | None, simulator: str | None = None, **given: object) -> Run:
        """With this simulated user if the suite still has it, and else with its first."""
        given["simulator"] = simulator if simulator in self._simulators else self._simulators[0]
        ref, variant = rebuilt(self.suite.path, PRODUCTION) if self._version else (None, self.name)
        who = {"against": ref, "baseline": variant} if ref else {"variant": variant}
        card = play("run", self.suite.path, Options.parse(given | who), watcher)
        return Run.at(RunFolder.require(card.run or ""))

    def variant_in(self, run: Run) -> str:
        manifest, variants = run.manifest, run.manifest.conditions.variants
        if manifest.suite != self.suite.name:
            raise InputError(f"this is a run of {manifest.suite}, another suite", run.folder.path)
        if manifest.command != "run" or not manifest.has_agent:
            message = "only `shiphold run` makes trials that were not chosen for their results"
            raise InputError(f"{message}. Leave out --run", run.folder.path)
        for name, info in variants.items():
            if self._is(name, info):
                refuse_replays({name: info}, "watched for drift")
                return name
        message = f"the released version, {self.name}, is not in this run. Leave out --run"
        raise InputError(message, run.folder.path)

    def _is(self, name: str, info: VariantInfo) -> bool:
        if self._version is None:
            return name == self.name
        return self._version.build is not None and not agent_differences(self._version.build, info)

    def annotate(self, status: str) -> None:
        self._releases.annotate(self._version, {"drift": status})

    def id_of(self, info: VariantInfo) -> str:
        return self._version.id if self._version else version_id(info)

    def place_of(self, run: Run) -> str:
        return name_of(run.folder.path.resolve(), self.suite.folder)


class Reading:
    """What a run says of one variant, in whole rounds.

    Every check counts as it graded, so that a later calibration or screen moves nothing.
    """

    def __init__(self, run: Run, variant: str, cases: Sequence[str]) -> None:
        self.run, self.variant, self.build = run, variant, Build.of(run.manifest, variant)
        self._subject = subject_of(run.folder, run.manifest)
        self._column = self._subject.table.variants[variant]
        chosen = self._subject.flagged(cases)
        marks = self._column.grid().rounds[chosen]
        self._tally = self._column.tally().only(chosen)
        whole = marks[:, (marks <= Mark.UNFINISHED).all(axis=0)]
        self.rounds: int = whole.shape[1]
        tally = Tally.of_rows(whole)
        self.wins = dict(zip(self._subject.named(chosen), tally.passed.tolist(), strict=True))
        self.unfinished = tally.total(Mark.UNFINISHED)

    @property
    def trials(self) -> str:
        """A hash of the run's start, which survives copying, resuming and regrading."""
        manifest = self.run.manifest
        first = islice(self.run.folder.attempts(manifest), len(manifest.conditions.cases))
        return values.fingerprint((manifest.started.isoformat(), [*map(signature, first)]))

    @property
    def models(self) -> tuple[str, ...]:
        judges = self._column.overhead.judges.items()
        of_judges = (f"{model} for {name}" for name, meter in judges for model in meter.models)
        return (*sorted(self._column.models), *sorted(of_judges))

    def gaps(self, wanted: int, *, excused: str = "") -> list[Objection]:
        """Why the run is no evidence, if it is none. `excused` is the code of a reason."""
        subject = self._subject
        reasons = (
            *stop_reasons(subject, enough=self._has_rounds(wanted)),
            *health_reasons(subject, self.variant, self._tally),
        )
        found = [
            Objection(reason.effect, reason.code, reason.message, reason.next)
            for reason in reasons
            if reason.effect == "unmeasured" and reason.code != excused
        ]
        return found or [*self._too_few(wanted)]

    def _has_rounds(self, wanted: int) -> bool:
        return self.rounds >= math.ceil(WHOLE_SHARE * wanted)

    def _too_few(self, wanted: int) -> Iterator[Objection]:
        if not self._has_rounds(wanted):
            is_short = self.run.manifest.repeats.max < wanted
            step = self._subject.resume(f"--max-repeats {wanted}" if is_short else "--retry-errors")
            message = f"the run has {count(self.rounds, 'whole round')}, of {wanted:,} wanted"
            yield Objection("unmeasured", "too_few_rounds", message, step)
