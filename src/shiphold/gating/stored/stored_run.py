"""An earlier run as a gate's baseline: which of its trials fit, and why it may not be used."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from shiphold.errors import InputError
from shiphold.gating.baselines.sides import STORED
from shiphold.gating.existing.builds import Build, in_agent, listed
from shiphold.gating.existing.parts import Run, rewritten
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Manifest
from shiphold.records.marks import Mark
from shiphold.records.packing import mark_of
from shiphold.wording import some

_USABLE = (Mark.PASSED, Mark.FAILED, Mark.UNFINISHED)


@dataclass(frozen=True)
class StoredRun:
    run: Run
    gate: Manifest
    """That of the gate which wants the trials."""
    baseline: str
    max_age_days: float

    @cached_property
    def variant(self) -> str:
        """The run's variant that is most like the baseline.

        Of a gate it is only ever the baseline: a candidate is kept for having done well.
        """
        theirs = self.run.manifest.conditions
        return theirs.baseline or min(
            theirs.variants, key=lambda name: (len(self._differences(name)), name != self.baseline)
        )

    @property
    def made(self) -> datetime:
        """When the oldest of its trials was made, which may be before the run itself."""
        return self.run.manifest.stored_since or self.run.manifest.started

    @property
    def other_commit(self) -> str | None:
        """The clean commit that it was made at, if another agent is all that is wrong with it."""
        code = self.run.manifest.conditions.variants[self.variant].code
        found = self._differences(self.variant)
        only_the_agent = found and in_agent(found) and not any(self._flaws())
        return code.commit if only_the_agent and code.dirty is False else None

    @cached_property
    def objections(self) -> list[str]:
        return [*self._differences(self.variant).values(), *self._flaws()]

    def require_usable(self) -> None:
        if self.objections:
            raise InputError(
                f"its trials of {self.variant} cannot stand in for the baseline, {self.baseline}:"
                f"{listed(self.objections)}\n"
                "Store a new run of the baseline, or gate without --baseline-run",
                self.run.folder.path,
            )

    @cached_property
    def trials(self) -> list[Attempt]:
        """The last attempt of each trial that can be reused, round by round.

        Failures often end first, so a round that was cut short is no fair sample.
        """
        then, now = self.run.manifest.conditions.cases, self.gate.conditions.cases
        same = now.keys() - rewritten(then, now)
        last = {(a.trial, a.case): a for a in self.run.rounds(self.variant)}
        sizes = Counter(trial for trial, _ in last)
        return [
            a
            for _, a in sorted(last.items())
            if sizes[a.trial] == len(then) and a.case in same and mark_of(a, a.outcome) in _USABLE
        ]

    def _differences(self, variant: str) -> dict[str, str]:
        return Build.of(self.run.manifest, variant).differences(Build.of(self.gate, self.baseline))

    def _flaws(self) -> Iterator[str]:
        exposure = self.run.manifest.exposure
        if self._has_other_checks():
            yield "the checks changed (shiphold regrade applies today's to the run)"
        if (days := (self.gate.started - self.made) / timedelta(days=1)) > self.max_age_days:
            limit = f"`max_baseline_age_days` is {self.max_age_days:g}"
            yield f"its oldest trials are {days:.1f} days old, and {limit}"
        if exposure.changed:
            yield f"eval files changed while it ran: {some(exposure.changed)}"
        if exposure.quoted:
            yield f"its agent quoted eval files: {some(exposure.quoted)}"

    def _has_other_checks(self) -> bool:
        """A suite's checks are part of every case's, so a change in them leaves none alike."""
        then, now = self.run.manifest.conditions.cases, self.gate.conditions.cases
        shared = [c for c in now if c in then and then[c].input == now[c].input]
        return bool(shared) and all(then[c].checks != now[c].checks for c in shared)


def has_no_baseline_agent(gate: Manifest) -> bool:
    """Whether the baseline is only stored trials: the suite's one agent is the candidate's.

    That agent looks the same as the stored one, so whatever changed is something unseen, such as
    the environment. A baseline trial made today would have that change too, and would hide it.
    """
    if gate.against or gate.conditions.baseline != STORED:
        return False
    first, *others = (Build.of(gate, name) for name in gate.conditions.variants)
    return not any(map(first.differences, others))
