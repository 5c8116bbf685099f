"""The stored trials of a gate's baseline. Each is copied into the run when a round wants it."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.existing.parts import Run, signature, without_copies
from shiphold.gating.steering import Batch
from shiphold.gating.stored.stored_run import Offer
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Manifest
from shiphold.records.writer import RunWriter
from shiphold.stats.types import Counts
from shiphold.wording import count


class StoredTrials:
    """Hands out each trial once, also over resumes. With no offers, it is empty."""

    def __init__(self, offers: Sequence[Offer], writer: RunWriter, manifest: Manifest) -> None:
        self._writer = writer
        self._grading = manifest.grading
        self._baseline = manifest.conditions.baseline or ""
        own = Run(writer.folder, manifest).rounds(self._baseline) if offers else []
        adopted = [a for a in own if a.stored]
        queues = defaultdict[str, deque[tuple[RunFolder, Attempt]]](deque)
        for folder, attempt in _unused(offers, adopted):
            queues[attempt.case].append((folder, attempt))
        used = Counter(a.case for a in adopted)
        used.update({case: len(queue) for case, queue in queues.items()})
        self._cases, self._queues = list(manifest.conditions.cases), queues
        self._depth = np.array([used.get(case, 0) for case in self._cases])

    def split(self, batch: Batch) -> tuple[Batch, Batch]:
        """The trials to adopt, and those to run."""
        return split_stored(batch, self._baseline, self._depth)

    def adopt(self, stored: Batch) -> Iterator[Attempt]:
        """Write these trials into the run, and give each as it was written."""
        for trial, sides in sorted(stored.trials.items()):
            for case in np.flatnonzero(sides[self._baseline]).tolist():
                yield self._copy(*self._queues[self._cases[case]].popleft(), trial)

    def _copy(self, source: RunFolder, original: Attempt, trial: int) -> Attempt:
        place = {"variant": self._baseline, "trial": trial, "attempt": 1}
        try:
            [(_, transcript)] = source.transcripts([original], self._writer.secrets)
            raw = self._writer.add_transcript(replace(transcript, **place))
        except InputError:
            raw = None  # the grade stands without the output, and a regrade says what it lacks
        copy = replace(original, **place, grading=self._grading, stored=True, raw=raw)
        return self._writer.add_attempt(copy, None)


def split_stored(batch: Batch, baseline: str, depth: Counts) -> tuple[Batch, Batch]:
    """The batch in two: the trials to take from store, and those to run.

    `depth` is the number of stored trials of each case. They serve its first rounds, one a round,
    whatever they show. Reruns are numbered beyond any depth, so they are always run.
    """
    stored, fresh = Batch(), Batch()
    for trial, sides in batch.trials.items():
        for variant, cases in sides.items():
            in_store = cases & (trial < depth) & (variant == baseline)
            for part, wanted in ((stored, in_store), (fresh, cases & ~in_store)):
                if wanted.any():
                    part.trials.setdefault(trial, {})[variant] = wanted
    return stored, fresh


def _unused(
    offers: Sequence[Offer], adopted: Iterable[Attempt]
) -> Iterator[tuple[RunFolder, Attempt]]:
    taken = Counter(map(signature, adopted))
    for offer, trials in zip(offers, without_copies([o.trials for o in offers]), strict=True):
        for attempt in trials:
            if taken[key := signature(attempt)]:
                taken[key] -= 1
            else:
                yield offer.run.folder, attempt


def require_outputs(folder: RunFolder) -> None:
    """Refuse to regrade a run whose stored trials came without what the agent said."""
    manifest = folder.manifest()
    attempts = folder.attempts(manifest) if manifest.baseline_runs else ()
    if bare := sum(a.stored and a.raw is None for a in attempts):
        raise InputError(
            f"cannot regrade {count(bare, 'stored baseline trial')}, which came from a run without "
            "its raw/ folder, and both sides must meet the same checks. Start a new gate",
            folder.path,
        )
