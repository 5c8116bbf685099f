"""Which items of a run to label next.

A rate is unbiased only over items that were picked without a look at the judge's verdict. So the
order is blind, and the few items that are picked for their score serve the threshold alone.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from msgspec import Struct

from shiphold.checks.judge import parts_of
from shiphold.checks.trial import Trial
from shiphold.judges.parts import Parts
from shiphold.records.attempt import Attempt, Transcript
from shiphold.records.evidence.calibration import calibration_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.runner.conditions import input_hash
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.labels import Item, item_id, labels_of, redactor_of
from shiphold.trust.judges.names import cases_judged_by, one_judge
from shiphold.trust.judges.rates import is_held_out
from shiphold.trust.judges.validity import USABLE_LABELS
from shiphold.trust.runs import Run

T = TypeVar("T")

_BLIND_IN_A_ROW = 4


class Candidate(Struct, frozen=True):
    key: str
    """A hash of what the judge sees."""
    case: str
    category: str | None
    score: float | None


def blind_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """One item of each case before a second of any, and each category in its proportion."""
    places: dict[str, tuple[int, float]] = {}
    shuffled = sorted(candidates, key=lambda each: each.key)
    depths = {each.key: depth for depth, _, each in _ranked(shuffled, lambda each: each.case)}
    for rank, size, each in _ranked(shuffled, lambda each: (depths[each.key], each.category)):
        places[each.key] = depths[each.key], (rank + 0.5) / size
    return sorted(shuffled, key=lambda each: places[each.key])


def _ranked(items: Sequence[T], key: Callable[[T], object]) -> Iterator[tuple[int, int, T]]:
    """Each item with its place in its group, and the size of that."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return ((n, len(group), item) for group in groups.values() for n, item in enumerate(group))


def queue(
    candidates: Iterable[Candidate], threshold: float | None
) -> Iterator[tuple[Candidate, bool]]:
    """Each item, and whether it is for the threshold. Those keep their blind turn, far behind."""
    order = blind_order(candidates)
    distances = [
        (abs(each.score - threshold), each)
        for each in order[USABLE_LABELS:]
        if each.score is not None and threshold is not None
    ]
    nearest = iter(sorted(distances, key=lambda pair: pair[0]))
    for turn, each in enumerate(order, 1):
        yield each, False
        if turn % _BLIND_IN_A_ROW == 0:
            yield from ((near, True) for _, near in islice(nearest, 1))


class Picker:
    """The distinct items that these runs hold for one judge. Their text is read on demand."""

    def __init__(self, suite: Suite, runs: Sequence[Run], judge: str | None = None) -> None:
        self.name, self.judge = one_judge(suite, judge)
        self._suite, self._runs = suite, runs
        self._cases = {str(c.id): c for c in cases_judged_by(self.name, suite) if not c.holdout}
        self._redactor = redactor_of(suite)
        self._places: dict[str, tuple[Run, Attempt]] = {}
        self._candidates = [each for run in runs for each in self._find(run)]

    def next_items(
        self, most: int, *, skip: Collection[str] = (), blind_only: bool = False
    ) -> dict[str, Item]:
        """By their ids: items that have no label yet, or on which people are split."""
        return dict(islice(self._unlabelled(None if blind_only else self._threshold(), skip), most))

    def items(self, most: int) -> list[Item]:
        """The first in the blind order, labelled or not."""
        return [self._item(each, False) for each in blind_order(self._candidates)[:most]]

    def _unlabelled(
        self, threshold: float | None, skip: Collection[str]
    ) -> Iterator[tuple[str, Item]]:
        labelled = labels_of(self._suite, self.name, self.judge).items
        is_blind = {key: not each.item.for_threshold for key, each in labelled.items()}
        offered = set(skip)
        for candidate, for_threshold in queue(self._candidates, threshold):
            item = self._item(candidate, for_threshold)
            key = item_id(self.judge, item.parts)
            no_use = (key in labelled or is_held_out(key)) if for_threshold else is_blind.get(key)
            if not no_use and key not in offered:
                offered.add(key)
                yield key, item

    def _threshold(self) -> float | None:
        known = (run.manifest.conditions.judges.get(self.name) for run in self._runs)
        prints = {info.fingerprint for info in known if info}
        ledger = calibration_ledger(TrustFolder.of(self._suite.path))
        return [None, *(each.threshold for each in ledger if each.fingerprint in prints)][-1]

    def _find(self, run: Run) -> Iterator[Candidate]:
        inputs = {id: input_hash(case) for id, case in self._cases.items()}
        for attempt, said in run.folder.transcripts(run.answers(inputs), None):
            try:
                key = item_id(self.judge, self._parts(said))
            except ValueError:  # the judge refuses it too, so there is nothing to measure
                continue
            if self._places.setdefault(key, (run, attempt))[1] is attempt:
                judged = (attempt.judged or {}).get(self.name)
                category = self._cases[attempt.case].category
                yield Candidate(key, attempt.case, category, judged.score if judged else None)

    def _parts(self, said: Transcript) -> Parts:
        return parts_of(Trial.of(self._cases[said.case], said))

    def _item(self, candidate: Candidate, for_threshold: bool) -> Item:
        run, attempt = self._places[candidate.key]
        [(_, said)] = run.folder.transcripts([attempt], None)
        return Item(
            judge=self.name,
            parts=Parts(**self._redactor.redact(self._parts(said).seen_by(self.judge))),
            case=candidate.case,
            category=candidate.category,
            for_threshold=for_threshold,
        )
