"""Which trial each labeller is offered next. No verdict of the suite reaches the order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, count, islice
from typing import Literal

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.trust.people.display import Shown, show
from shiphold.trust.people.opinions import (
    CHANGED,
    EACH_CASE,
    RANDOM,
    RECHECK,
    SHARED,
    WARM_UP,
    Book,
    Opinion,
)
from shiphold.trust.people.review import Review
from shiphold.trust.people.trials import Pool, Sighting

Scope = Literal["all", "changed", "recheck"]
Side = list[Sighting]

WARM_UPS = 5
SHARE_EVERY = 4


class Pick(Struct, frozen=True):
    trial: str
    chosen_by: str


def _shuffled(trials: Collection[str], labeller: str) -> list[str]:
    """Each labeller has an order of their own, so people at several servers seldom collide."""
    return sorted(trials, key=lambda trial: blake2b(f"{labeller} {trial}".encode()).digest())


class Queue:
    """`case_of` has every trial that may be offered, and `order` the order of the draw.

    `held` are the picks that the labeller has in hand or has skipped. `revealed` are the trials
    whose verdicts they have been shown, so that a second label would not be blind.
    """

    def __init__(
        self,
        book: Book,
        labeller: str,
        case_of: Mapping[str, str],
        order: Sequence[str],
        held: Sequence[Pick],
        revealed: Collection[str],
    ) -> None:
        self._opinions, self._labeller = book.opinions, labeller
        self._case_of, self._order, self._revealed = case_of, order, revealed
        self._practised = {label.trial for label in book.practice if label.labeller == labeller}
        self._practised |= {pick.trial for pick in held if pick.chosen_by == WARM_UP}
        self._taken = {pick.trial for pick in held} | self._practised
        own = {trial for trial, said in book.opinions.items() if labeller in said.labels}
        self._done = len((own | self._taken) - self._practised)

    def usual(self) -> Iterator[Pick]:
        return self._mixed(chain(self._each_case(), self._random()), self._case_of)

    def changed(self, moved: Collection[str]) -> Iterator[Pick]:
        fresh = (trial for trial in self._order if trial in moved and trial not in self._opinions)
        return self._mixed(self._take(fresh, CHANGED), moved)

    def recheck(self, standard_of: Callable[[str], str]) -> Iterator[Pick]:
        """The labeller's labels that predate today's rules, then trials with only such labels."""
        own = (said.labels.get(self._labeller) for said in self._opinions.values())
        stale = (o.trial for o in own if o and o.trial in self._case_of and o.predates(standard_of))
        others = self._others(lambda said: said.predates(standard_of), self._case_of)
        return chain(self._take(stale, RECHECK), self._take(others, SHARED))

    def _mixed(self, fresh: Iterator[Pick], among: Collection[str]) -> Iterator[Pick]:
        if not self._done:
            settled = self._others(lambda said: said.is_settled and said.is_drawn, self._case_of)
            yield from islice(self._take(settled, WARM_UP), max(0, WARM_UPS - len(self._practised)))
        lone = self._others(lambda said: len(said.labels) == 1 and not said.ruling, among)
        shared = self._take(lone, SHARED)
        for number in count(self._done + 1):
            both = (shared, fresh) if number % SHARE_EVERY == 0 else (fresh, shared)
            if (pick := next(chain(*both), None)) is None:
                return
            yield pick

    def _each_case(self) -> Iterator[Pick]:
        drawn = [trial for trial, said in self._opinions.items() if said.is_drawn]
        covered = {self._case_of.get(trial) for trial in (*drawn, *self._taken)}
        firsts = (trial for trial in self._undrawn() if self._case_of[trial] not in covered)
        for pick in self._take(firsts, EACH_CASE):
            covered.add(self._case_of[pick.trial])
            yield pick

    def _random(self) -> Iterator[Pick]:
        return self._take(self._undrawn(), RANDOM)

    def _undrawn(self) -> Iterator[str]:
        """A trial that was labelled for its verdict stays in, or the draw would lack its kind."""
        said, order = self._opinions, filter(self._case_of.__contains__, self._order)
        return (trial for trial in order if trial not in said or not said[trial].is_drawn)

    def _others(self, wanted: Callable[[Opinion], bool], among: Collection[str]) -> list[str]:
        """Trials that others have labelled, and of which this labeller knows nothing."""
        found = [
            trial
            for trial, said in self._opinions.items()
            if trial in among and trial not in self._revealed
            if wanted(said) and self._labeller not in said.people
        ]
        return _shuffled(found, self._labeller)

    def _take(self, trials: Iterable[str], way: str) -> Iterator[Pick]:
        for trial in trials:
            if trial not in self._taken:
                self._taken.add(trial)
                yield Pick(trial, way)


class Offer(Struct, frozen=True):
    chosen_by: str
    shown: Shown


class Offers(Struct, frozen=True):
    items: list[Offer]
    labelled: int
    """By this labeller, warm-up aside."""


class Queues:
    """The queues of everyone at one server."""

    def __init__(self, pool: Pool, scope: Scope) -> None:
        self._scope = scope
        self._moved = _moved_trials(pool) if scope == "changed" else set()
        self._orders: dict[str, list[str]] = {}
        self._revealed: dict[str, set[str]] = defaultdict(set)

    def reveal(self, labeller: str, trials: Iterable[str]) -> None:
        self._revealed[labeller].update(trials)

    def next(self, review: Review, labeller: str, held: Sequence[Pick], most: int) -> Offers:
        book = review.book()
        picks = islice(self._picks(review, book, labeller, held), most)
        items = [Offer(pick.chosen_by, show(review, review.trial(pick.trial))) for pick in picks]
        return Offers(items, sum(labeller in said.labels for said in book.opinions.values()))

    def _picks(
        self, review: Review, book: Book, labeller: str, held: Sequence[Pick]
    ) -> Iterator[Pick]:
        if labeller not in self._orders:
            self._orders[labeller] = _shuffled(review.pool.trials, labeller)
        labelled = {
            id: kept.transcript.case
            for id, kept in review.pool.copies.read().items()
            if review.may_show(kept.transcript.case, kept.input)
        }
        case_of, order = review.open_trials | labelled, self._orders[labeller]
        queue = Queue(book, labeller, case_of, order, held, self._revealed[labeller])
        if self._scope == "recheck":
            return queue.recheck(review.standard_of)
        if self._scope == "changed":
            return queue.changed(self._moved & case_of.keys())
        return queue.usual()


def _moved_trials(pool: Pool) -> set[str]:
    """The trials of cases whose verdict moved from one version of the agent to another."""
    baseline, *candidates = _sides(pool)
    before = _verdicts(baseline)
    moved = set()
    for candidate in candidates:
        after = _verdicts(candidate)
        cases = {case for case in before.keys() & after.keys() if before[case] != after[case]}
        moved |= {seen.id for seen in (*baseline, *candidate) if seen.attempt.case in cases}
    return moved


def _sides(pool: Pool) -> list[Side]:
    """The newest run's baseline and its candidates, or else the last two runs."""
    newest = [_variants(pool, place) for place in range(len(pool.runs))[-2:]]
    if newest and len(newest[-1]) > 1:
        return newest[-1]
    if len(newest) == 2 and all(newest):
        return [newest[0][0], newest[1][0]]
    raise InputError(
        "--changed needs two versions of the agent on today's cases. Name a gate's run, or two runs"
    )


def _variants(pool: Pool, place: int) -> list[Side]:
    """The trials of each variant of a run, with the baseline first."""
    run, sides = pool.runs[place], defaultdict[str, Side](list)
    for seen in pool.sightings:
        if seen.run is run:
            sides[seen.attempt.variant].append(seen)
    baseline = run.manifest.conditions.baseline
    return [sides[name] for name in sorted(sides, key=lambda name: name != baseline)]


def _verdicts(side: Side) -> dict[str, bool]:
    """Whether most trials of each case passed."""
    lead: Counter[str] = Counter()
    for seen in side:
        lead[seen.attempt.case] += 1 if seen.attempt.passed else -1
    return {case: votes > 0 for case, votes in lead.items()}
