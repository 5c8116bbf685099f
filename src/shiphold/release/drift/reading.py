"""What a run says of one variant, in whole rounds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from shiphold import values
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run, signature
from shiphold.gating.existing.sources import subject_of
from shiphold.records.audit_entry import FrozenCase, Objection
from shiphold.records.marks import Mark, Tally
from shiphold.records.results import CaseInfo
from shiphold.scorecard.health import health_reasons, stop_reasons
from shiphold.wording import count

WHOLE_SHARE = 0.8
"""Of the rounds that are wanted, how many must have no gap."""


class Reading:
    """Every check counts as it graded, so that a later calibration or screen moves nothing."""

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


def left_out(frozen: Mapping[str, FrozenCase], now: Mapping[str, CaseInfo]) -> dict[str, list[str]]:
    """The cases that cannot be compared, by what became of them."""
    found: dict[str, list[str]] = {}
    for case in {**frozen, **now}:
        if fate := _fate(frozen.get(case), now.get(case)):
            found.setdefault(fate, []).append(case)
    return found


def _fate(then: FrozenCase | None, now: CaseInfo | None) -> str | None:
    if then is None or now is None:
        return "removed" if then else "added"
    if then.input != now.input:
        return "rewritten"
    return "regraded" if then.checks != now.checks else None
