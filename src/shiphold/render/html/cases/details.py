"""Fills in what each case asked and what became of it, as far as that may be shown."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import accumulate

from shiphold.gating.existing.parts import Run
from shiphold.records.privacy.secrets import Secrets
from shiphold.render.html.cases import written
from shiphold.render.html.cases.model import Entry, Texts, Trial
from shiphold.render.html.cases.sides import Found, Logs, Side, runs_of
from shiphold.render.html.cases.trials import trial_of
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case

MOST_TRIALS, MOST_OF_A_CASE = 40_000, 100

_SHARED = "Text was left out of this report for sharing."
_HOLDOUT = "This is a holdout case, so its text is never shown."
_FILE = "A results file holds no inputs or outputs."
_FULL = "The trials are left out to keep the page light. They are in the run's folder."
_NO_RAW = "Outputs are not shown where the run's raw/ folder is absent or damaged."
_NO_CASE = "The input is not shown, since the run's suite is not here or no longer has this case."
_REWRITTEN = "The input is not shown, since the suite's differs from what the run was given."
_EXPECTS_OTHERWISE = "The expectation is not shown, since the suite's may not be the run's."
_MANY = f"Of each variant, {MOST_OF_A_CASE} trials are shown, with those that missed chosen first."


class Details:
    def __init__(
        self, sides: Sequence[Side], suite: Suite | None, with_text: bool, share: float
    ) -> None:
        self.texts = Texts(Secrets(suite.secret_sources() if suite else ()), share)
        self._room = MOST_TRIALS * share
        self._sides = sides
        self._with_text = with_text
        self._runs = runs_of(sides)
        self._cases = written.cases_behind(self._runs, suite)
        self._screens = sides[-1].source.subject.screens
        self._regraded = _regraded_since(self._runs, sides[-1].grading)

    def fill(self, entries: Sequence[Entry]) -> None:
        """The earlier entries get the room first."""
        before = accumulate((sum(map(len, entry.marks)) for entry in entries), initial=0)
        chosen = {entry.id for entry, n in zip(entries, before, strict=False) if n < self._room}
        grading = self._sides[-1].grading
        with ExitStack() as exits:
            logs = {run.folder.path: Logs(run, grading, chosen, exits) for run in self._runs}
            found = [side.trials(logs) for side in self._sides]
            for entry in entries:
                entry.is_holdout = self._is_holdout(entry.id)
                if self._runs and entry.id in chosen and not self.texts.is_full:
                    self._fill(entry, [trials[entry.id] for trials in found])
                else:
                    self._note(entry, _FULL if self._runs else _FILE)

    def _fill(self, entry: Entry, found: list[list[Found]]) -> None:
        is_open = self._with_text and not entry.is_holdout
        if is_open:
            self._describe(entry, self._cases.get(entry.id))
        else:
            self._note(entry, _HOLDOUT if entry.is_holdout else _SHARED)
        entry.trials = [
            self._trials(entry, *each, is_open) for each in zip(entry.marks, found, strict=True)
        ]

    def _describe(self, entry: Entry, case: Case | None) -> None:
        then = [side.infos[entry.id] for side in self._sides if entry.id in side.infos]
        if case is None or not written.has_same_input(case, then):
            self._note(entry, _REWRITTEN if case else _NO_CASE)
            return
        parts = written.given(case)
        if entry.id not in self._regraded and written.has_same_expectation(case, then):
            parts |= written.expected(case) | written.screened(self._screens.get(entry.id))
        else:
            self._note(entry, _EXPECTS_OTHERWISE)
        entry.parts = self.texts.parts(parts)

    def _trials(self, entry: Entry, marks: str, found: list[Found], is_open: bool) -> list[Trial]:
        places: Sequence[int] = range(min(len(marks), len(found)))  # the run may still be growing
        if len(places) > MOST_OF_A_CASE:
            self._note(entry, _MANY)
            places = sorted(sorted(places, key=lambda n: marks[n] in "pP")[:MOST_OF_A_CASE])
        trials = []
        for place in places:
            logs, attempt = found[place]
            said, why = (logs.said(attempt), logs.why(attempt)) if is_open else (None, None)
            if is_open and said is None:
                self._note(entry, _NO_RAW)
            trials.append(trial_of(place + 1, marks[place], attempt, said, why, self.texts))
        return trials

    def _is_holdout(self, case: str) -> bool:
        """Once a holdout case, in any run or in today's suite, always one."""
        infos = (run.manifest.conditions.cases.get(case) for run in self._runs)
        today = self._cases.get(case)
        return any(info and info.is_holdout for info in infos) or bool(today and today.holdout)

    def _note(self, entry: Entry, note: str) -> None:
        if (text := self.texts.add(note)) not in entry.notes:
            entry.notes.append(text)


def _regraded_since(runs: Sequence[Run], grading: int | None) -> set[str]:
    later = (
        each for run in runs if grading is not None for each in run.manifest.regrades[grading:]
    )
    return {case for regrade in later for case in regrade.replaced}
