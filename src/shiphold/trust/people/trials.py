"""The distinct trials of today's cases, from runs and from the copies kept of labelled ones."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import Struct

from shiphold.records.attempt import Attempt
from shiphold.records.evidence.labels import KeptTrial, Ledgers
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import locked
from shiphold.suite.loaded import Suite
from shiphold.trust.runs import Run, inputs_of


class Sighting(Struct, frozen=True, gc=False):
    """Where a trial was seen. Attempts in which the agent said and did the same share an id."""

    id: str
    run: Run
    attempt: Attempt


class Copies:
    """Labelled trials, kept in `private/`. An edited copy has another id, so no label finds it."""

    def __init__(self, folder: TrustFolder) -> None:
        self._folder, self._ledger = folder, Ledgers(folder).kept
        self._by_id: dict[str, KeptTrial] = {}
        self._size = 0

    def read(self) -> dict[str, KeptTrial]:
        path = self._ledger.path
        if (size := path.stat().st_size if path.exists() else 0) != self._size:
            self._by_id, self._size = {trial.id: trial for trial in self._ledger}, size
        return self._by_id

    def keep(self, trials: Mapping[str, KeptTrial]) -> None:
        known = self.read()
        if new := {id: trial for id, trial in trials.items() if id not in known}:
            self._folder.make_private()
            with locked(self._ledger.path):  # so that the size is that of what is known
                known = self.read()
                self._ledger.append(*new.values())
                self._by_id, self._size = known | new, self._ledger.path.stat().st_size


class Pool:
    """Only ids stay in memory. The text of a trial is read when it is asked for."""

    def __init__(self, suite: Suite, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.inputs = inputs_of(suite)
        self.sightings = [sighting for run in runs for sighting in self._sight(run)]
        self.trials = {sighting.id: sighting for sighting in reversed(self.sightings)}
        self.copies = Copies(TrustFolder.of(suite.path))

    def find(self, ids: Collection[str]) -> dict[str, KeptTrial]:
        """Those of these trials that have a record here."""
        copies = self.copies.read()
        found = {id: copies[id] for id in ids if id in copies}
        unread = [self.trials[id] for id in ids if id in self.trials and id not in copies]
        for run in self.runs:
            if own := {seen.id: seen.attempt for seen in unread if seen.run is run}:
                found |= zip(own, self._read(run, [*own.values()]), strict=True)
        return found

    def _sight(self, run: Run) -> Iterator[Sighting]:
        attempts = list(run.answers(self.inputs))
        for attempt, trial in zip(attempts, self._read(run, attempts), strict=True):
            yield Sighting(trial.id, run, attempt)

    def _read(self, run: Run, attempts: Sequence[Attempt]) -> Iterator[KeptTrial]:
        for attempt, transcript in run.folder.transcripts(attempts, None):
            yield KeptTrial(run=run.name, input=self.inputs[attempt.case], transcript=transcript)
