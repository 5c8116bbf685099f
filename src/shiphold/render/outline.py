"""What a reader is shown of a scorecard, in plain text that each format then lays out."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from shiphold.records.folder import RunFolder
from shiphold.scorecard.model import CaseScore, Comparison, Reason, Scorecard, VariantScore
from shiphold.stats.types import Estimate
from shiphold.wording import clip, count, dollars, percent, points, some

MOST_CASES, MOST_CATEGORIES, MOST_DETAIL = 8, 20, 200
UNKNOWN = "–"

Row = tuple[str, ...]


class Point(Struct, frozen=True):
    """A statement, with the cases behind it and what to do about it."""

    text: str
    cases: list[Row] = []
    next: str | None = None


class Section(Struct, frozen=True):
    title: str | None
    change: str | None
    verdict: str | None
    reasons: list[Point]
    notes: list[Point]


class Outline(Struct, frozen=True):
    suite: str
    verdict: str | None
    facts: str
    tables: list[list[Row]]
    """The first row of each is its header."""
    sections: list[Section]
    run: str | None


def outline(card: Scorecard) -> Outline:
    sections = [_comparison(card, each) for each in card.comparisons] or [_alone(card)]
    tables = [table for table in (_variants(card), _categories(card)) if len(table) > 1]
    return Outline(card.suite, card.verdict, ", ".join(_facts(card)), tables, sections, card.run)


def _facts(card: Scorecard) -> Iterator[str]:
    variants = card.variants.values()
    yield count(max(variant.cases for variant in variants), "case")
    if card.run and card.comparisons:
        yield count(max(each.rounds for each in card.comparisons), "round")
    attempts = sum(sum(variant.outcomes.values()) for variant in variants)
    yield count(attempts, "agent call" if card.run else "trial")
    if len(costs := [v.cost_usd for v in variants if v.cost_usd is not None]) == len(variants):
        yield dollars(sum(costs))
    if card.seconds is not None:
        yield _duration(card.seconds)


def _variants(card: Scorecard) -> list[Row]:
    variants = card.variants.values()
    k = str(min(5, *(len(variant.pass_pow_k) for variant in variants)))
    columns: dict[str, Callable[[VariantScore], str | None]] = {
        "pass rate": lambda v: _rate(v.pass_rate) or UNKNOWN,
        f"pass^{k}": lambda v: percent(v.pass_pow_k[k].value or 0) if int(k) > 1 else None,
        "trials": lambda v: f"{v.trials:,}",
        "finished": lambda v: None if v.finished_rate is None else percent(v.finished_rate),
        "cost": lambda v: None if v.cost_usd is None else dollars(v.cost_usd),
        "$/success": lambda v: None if (c := v.cost_per_success_usd) is None else f"{c:.4f}",
        "p90": lambda v: _duration(ms.p90 / 1000) if (ms := v.counters["latency_ms"]) else None,
    }
    if all(variant.finished_rate == 1 for variant in variants):
        del columns["finished"]
    cells = {title: [*map(cell, variants)] for title, cell in columns.items()}
    shown = [
        (title, *(c or UNKNOWN for c in column)) for title, column in cells.items() if any(column)
    ]
    return list(zip(("", *card.variants), *shown, strict=True))


def _categories(card: Scorecard) -> list[Row]:
    variants = card.variants.values()
    names = sorted({name for variant in variants for name in variant.categories})
    if not 1 < len(names) <= MOST_CATEGORIES or len(variants) > 4:
        return []

    def cell(variant: VariantScore, name: str) -> str:
        return (name in variant.categories and _rate(variant.categories[name].pass_rate)) or UNKNOWN

    return [("category", *card.variants), *((n, *(cell(v, n) for v in variants)) for n in names)]


def _comparison(card: Scorecard, each: Comparison) -> Section:
    def counts(case: str) -> str:
        if (change := each.case_changes.get(case)) is None:
            return ""
        return f"{each.baseline} {_of(change.baseline)}, {each.candidate} {_of(change.candidate)}"

    told = {case for reason in each.reasons for case in reason.cases}
    losses = [case for case in dict.fromkeys(each.suspect_cases + each.losses) if case not in told]
    reasons, notes = _points(card, each.reasons, counts)
    if losses:
        rows = _case_rows(card, each.candidate, losses, counts)
        notes.append(
            Point(f"lower, and not confirmed as regressed: {count(len(losses), 'case')}", rows)
        )
    if each.gains:
        notes.append(Point(f"gained: {some(each.gains)}"))
    title = f"{each.baseline} → {each.candidate}"
    return Section(title, _change(each.delta), each.verdict, reasons, notes)


def _alone(card: Scorecard) -> Section:
    reasons, notes = _points(card, card.reasons, lambda _: "")
    if card.run or len(card.variants) == 1:
        notes += [_missed(card, name, v) for name, v in card.variants.items() if v.missed_cases]
    return Section(None, None, card.verdict, reasons, notes)


def _missed(card: Scorecard, name: str, variant: VariantScore) -> Point:
    missed = variant.missed_cases
    flaky = f", of which {len(variant.flaky_cases):,} flaky" if variant.flaky_cases else ""
    rows = _case_rows(card, name, list(missed), lambda case: _of(missed[case]))
    return Point(f"{name} missed trials of {count(len(missed), 'case')}{flaky}", rows)


def _points(
    card: Scorecard, reasons: list[Reason], counts: Callable[[str], str]
) -> tuple[list[Point], list[Point]]:
    """The reasons that bear on the verdict, and the notes."""

    def point(reason: Reason) -> Point:
        rows = _case_rows(card, reason.variant, reason.cases, counts)
        return Point(
            reason.message, rows if any(row[1] or row[2] for row in rows) else [], reason.next
        )

    notes = [point(reason) for reason in reasons if reason.effect == "note"]
    return [point(reason) for reason in reasons if reason.effect != "note"], notes


def _case_rows(
    card: Scorecard, variant: str | None, cases: list[str], counts: Callable[[str], str]
) -> list[Row]:
    shown, details = list(islice(cases, MOST_CASES)), {}
    if card.run and variant and shown:
        details = RunFolder(Path(card.run)).details(variant, shown, card.grading)
    rows: list[Row] = [
        (c, counts(c), clip(" ".join(details.get(c, "").split()), MOST_DETAIL)) for c in shown
    ]
    return rows + [(f"and {len(cases) - len(shown):,} more", "", "")] * (len(cases) > len(shown))


def _of(score: CaseScore) -> str:
    return f"{score.succeeded}/{score.trials}"


def _rate(rate: Estimate) -> str | None:
    if rate.value is None or rate.low is None or rate.high is None:
        return None
    return f"{rate.value:.1%} ({rate.low * 100:.0f}–{rate.high * 100:.0f})"


def _change(delta: Estimate) -> str | None:
    if delta.value is None:
        return None
    if delta.low is None or delta.high is None:
        return f"{points(delta.value)} points (too few trials for an interval)"
    return f"{points(delta.value)} points ({points(delta.low)} to {points(delta.high)})"


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest}s" if minutes else f"{seconds:.1f} s"
