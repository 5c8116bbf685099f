"""The stored trials of a gate's baseline. Each is copied into the run when steering wants it."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.existing.parts import signature, without_copies
from shiphold.gating.steering import Batch
from shiphold.gating.stored.stored_run import StoredRun, has_no_baseline_agent
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Manifest, Stop
from shiphold.records.writer import RunWriter
from shiphold.stats.types import Counts
from shiphold.wording import some

_ENDLESS = np.iinfo(np.int64).max


class StoredTrials:
    """Hands out each trial once, also over resumes."""

    def __init__(self, runs: Sequence[StoredRun], writer: RunWriter, manifest: Manifest) -> None:
        self._writer = writer
        self._grading = manifest.grading
        self._baseline = manifest.conditions.baseline or ""
        self._cases = list(manifest.conditions.cases)
        adopted = [a for a in writer.folder.attempts(manifest) if a.stored] if runs else []
        self._unused = _unused(runs, adopted)
        used = Counter(a.case for a in adopted)
        self._depth = self._left()
        self._depth += np.array([used.get(case, 0) for case in self._cases], np.int64)
        if has_no_baseline_agent(manifest):
            self._depth[:] = _ENDLESS

    def split(self, batch: Batch) -> tuple[Batch, Batch]:
        """The trials to adopt, and those to run."""
        return split_stored(batch, self._baseline, self._depth)

    def shortage(self, stored: Batch) -> Stop | None:
        """Why these cannot be adopted, which happens only to a baseline that has no agent."""
        if not stored.trials:
            return None
        wanted = np.sum([sides[self._baseline] for sides in stored.trials.values()], axis=0)
        if short := [self._cases[case] for case in np.flatnonzero(wanted > self._left())]:
            message = (
                f"the baseline has too few stored trials of {some(short)}, and only the "
                "candidate's own agent is here to make more"
            )
            return Stop("stored_trials_spent", message)
        return None

    def adopt(self, stored: Batch) -> Iterator[Attempt]:
        """Write these trials into the run, and give each as it was written."""
        for trial, sides in sorted(stored.trials.items()):
            by_source = defaultdict[RunFolder, list[Attempt]](list)
            for case in np.flatnonzero(sides[self._baseline]).tolist():
                source, attempt = self._unused[self._cases[case]].popleft()
                by_source[source].append(attempt)
            for source, originals in by_source.items():
                yield from self._copies(source, originals, trial)

    def _left(self) -> Counts:
        return np.array([len(self._unused.get(case, ())) for case in self._cases], np.int64)

    def _copies(self, source: RunFolder, originals: list[Attempt], trial: int) -> Iterator[Attempt]:
        place = {"variant": self._baseline, "trial": trial, "attempt": 1}
        outputs = source.transcripts(originals, self._writer.secrets)
        for original in originals:
            try:
                raw = self._writer.add_transcript(replace(next(outputs)[1], **place))
            except (InputError, StopIteration):
                raw = None  # the grade stands without the output, and a regrade says what it lacks
            copy = replace(original, **place, grading=self._grading, stored=True, raw=raw)
            yield self._writer.add_attempt(copy, None)


def split_stored(batch: Batch, baseline: str, depth: Counts) -> tuple[Batch, Batch]:
    """The batch in two: the trials to take from store, and those to run.

    `depth` is the number of stored trials of each case. They serve its first rounds, one a round,
    whatever they show. Reruns are numbered beyond any real depth, so they are run.
    """
    stored, fresh = Batch(), Batch(ahead=batch.ahead)
    for trial, sides in batch.trials.items():
        for variant, cases in sides.items():
            in_store = cases & (trial < depth) & (variant == baseline)
            for part, wanted in ((stored, in_store), (fresh, cases & ~in_store)):
                if wanted.any():
                    part.trials.setdefault(trial, {})[variant] = wanted
    return stored, fresh


def _unused(
    runs: Sequence[StoredRun], adopted: Iterable[Attempt]
) -> dict[str, deque[tuple[RunFolder, Attempt]]]:
    """For each case, the trials that the gate has not adopted yet, and where each is."""
    taken = Counter(map(signature, adopted))
    queues = defaultdict[str, deque[tuple[RunFolder, Attempt]]](deque)
    for stored, trials in zip(runs, without_copies([run.trials for run in runs]), strict=True):
        for attempt in trials:
            if taken and taken[key := signature(attempt)]:
                taken[key] -= 1
            else:
                queues[attempt.case].append((stored.run.folder, attempt))
    return queues
