"""Lists the cases of a scorecard, the most telling first."""

from collections.abc import Sequence
from heapq import nsmallest

from shiphold.render.html.cases.details import Details
from shiphold.render.html.cases.model import Book, Entry, Move
from shiphold.render.html.cases.sides import Side
from shiphold.scorecard.model import Comparison, Scorecard
from shiphold.suite.loaded import Suite

MOST_CASES, MOST_MARKS = 20_000, 100
_MOVES: tuple[Move | None, ...] = ("regressed", "suspect", "lost", "gained", None)


def book_of(
    card: Scorecard, sides: Sequence[Side], suite: Suite | None, with_text: bool, share: float
) -> Book:
    names = list(card.variants)
    every = _entries(card, sides)
    named = {case for reason in card.reasons for case in reason.cases}
    entries = nsmallest(MOST_CASES, every, key=lambda entry: _rank(entry, entry.id in named))
    details = Details(sides, suite, with_text, share)
    details.fill(entries)
    for entry in entries:
        entry.marks = [marks[:MOST_MARKS] for marks in entry.marks]
    deciding = next((c.candidate for c in card.comparisons if c.verdict == card.verdict), None)
    return Book(
        variants=names,
        left=0,
        right=names.index(deciding) if deciding else min(1, len(names) - 1),
        is_compared=bool(card.comparisons),
        entries=entries,
        unlisted=len(every) - len(entries),
        uncounted_checks=list(card.left_out.judges),
        thresholds=_thresholds(card),
        texts=details.texts.kept,
    )


def _thresholds(card: Scorecard) -> dict[str, float]:
    found = ((name, j.calibration) for name, j in card.judges.items() if j.calibrated)
    return {name: c.threshold for name, c in found if c and c.threshold is not None}


def _entries(card: Scorecard, sides: Sequence[Side]) -> list[Entry]:
    moved = {each.candidate: _moves(each) for each in card.comparisons}
    moves = [moved.get(name, {}) for name in card.variants]
    flaky = [set(variant.flaky_cases) for variant in card.variants.values()]
    infos = {case: info for side in sides for case, info in side.infos.items()}
    left_out = {*card.left_out.unsound_cases, *card.left_out.unchecked_cases}
    ids = dict.fromkeys(case for side in sides for case, marks in side.marks.items() if marks)
    return [
        Entry(
            id=case,
            category=infos[case].category,
            marks=(marks := [side.marks.get(case, "") for side in sides]),
            passed=[letters.lower().count("p") for letters in marks],
            tried=[*map(len, marks)],
            flaky=[case in cases for cases in flaky],
            moves=[each.get(case) for each in moves],
            left_out=case in left_out,
        )
        for case in ids
    ]


def _moves(each: Comparison) -> dict[str, Move | None]:
    lists = (each.regressed_cases, each.suspect_cases, each.losses, each.gains)
    gravest_last = [*zip(_MOVES, lists, strict=False)][::-1]
    return {case: move for move, cases in gravest_last for case in cases}


def _rank(entry: Entry, is_named: bool) -> tuple[int, bool, float]:
    gravest = min(map(_MOVES.index, entry.moves))
    return gravest, not is_named, sum(entry.passed) / sum(entry.tried)
