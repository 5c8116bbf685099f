"""What one labeller is asked next. No verdict of the suite reaches the order."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, count, islice

from msgspec import Struct

from shiphold.trust.people.settling import (
    CHANGED,
    EACH_CASE,
    RANDOM,
    RECHECK,
    SHARED,
    WARM_UP,
    Book,
    Opinion,
)

WARM_UPS = 5
SHARE_EVERY = 4


class Pick(Struct, frozen=True):
    trial: str
    chosen_by: str


def shuffled(trials: Collection[str], labeller: str) -> list[str]:
    """Each labeller has an order of their own, so people at several servers seldom collide."""
    return sorted(trials, key=lambda trial: blake2b(f"{labeller} {trial}".encode()).digest())


class Queue:
    """`case_of` has every trial that may be offered, and `order` those that may be drawn.

    `held` are the picks that the labeller has in hand or has skipped. `revealed` are the trials
    whose verdicts they have been shown, so that a second label would not be blind.
    """

    def __init__(
        self,
        book: Book,
        labeller: str,
        case_of: Mapping[str, str],
        order: Sequence[str],
        held: Sequence[Pick] = (),
        revealed: Collection[str] = (),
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
        said = self._opinions
        return (trial for trial in self._order if trial not in said or not said[trial].is_drawn)

    def _others(self, wanted: Callable[[Opinion], bool], among: Collection[str]) -> list[str]:
        """Trials that others have labelled, and of which this labeller knows nothing."""
        found = [
            trial
            for trial, said in self._opinions.items()
            if trial in among and trial not in self._revealed
            if wanted(said) and self._labeller not in said.people
        ]
        return shuffled(found, self._labeller)

    def _take(self, trials: Iterable[str], way: str) -> Iterator[Pick]:
        for trial in trials:
            if trial not in self._taken:
                self._taken.add(trial)
                yield Pick(trial, way)
