"""What a reader is shown of a scorecard, in plain text that each format then lays out."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from shiphold.records.folder import RunFolder
from shiphold.render.sheet import Row as Row
from shiphold.render.tables import change_in_points, duration, tables_of
from shiphold.scorecard.model import CaseScore, Comparison, Reason, Scorecard, VariantScore
from shiphold.wording import clip, count, dollars, some

MOST_CASES, MOST_DETAIL = 8, 200
_REPEATABLE = 100


class Point(Struct, frozen=True):
    """A statement, with the cases behind it and what to do about it."""

    text: str
    cases: list[Row] = []
    next: str | None = None


class Section(Struct, frozen=True):
    title: str | None
    change: str | None
    verdict: str | None
    blocking: bool
    reasons: list[Point]
    notes: list[Point]
    provisional: bool


class Outline(Struct, frozen=True):
    suite: str
    verdict: str | None
    blocking: bool
    provisional: bool
    sign_off: list[str]
    """Changes to the gate itself."""
    facts: str
    tables: list[list[Row]]
    """The first row of each is its header."""
    sections: list[Section]
    run: str | None


def outline(card: Scorecard) -> Outline:
    sections = [_comparison(card, each) for each in card.comparisons] or [_alone(card)]
    return Outline(
        suite=card.suite,
        verdict=card.verdict,
        blocking=card.blocking or card.verdict in (None, "ship"),
        provisional=card.provisional,
        sign_off=card.gate_changes,
        facts=", ".join(_facts(card)),
        tables=tables_of(card),
        sections=sections,
        run=card.run,
    )


def _facts(card: Scorecard) -> Iterator[str]:
    variants = card.variants.values()
    if not any(variant.trials for variant in variants):
        yield "no agent calls"
        return
    if card.conditions and (user := card.conditions.simulator):
        yield f"simulated user {user.name}"
    yield count(max(variant.cases for variant in variants), "case")
    if card.run and card.comparisons:
        yield count(max(each.rounds for each in card.comparisons), "round")
    if card.run_calls is None:
        yield count(sum(variant.trials for variant in variants), "trial")
    else:
        stored = sum(variant.stored for variant in variants)
        yield count(card.run_calls, "agent call")
        yield from [count(stored, "stored trial")] * bool(stored)
    spent = {
        "": card.spend.agents,
        "judges ": card.spend.judges,
        "simulator ": card.spend.simulators,
    }
    yield from (f"{kind}{dollars(cost)}" for kind, cost in spent.items() if cost is not None)
    if card.seconds is not None:
        yield duration(card.seconds)


def _comparison(card: Scorecard, each: Comparison) -> Section:
    def counts(case: str) -> str:
        if (change := each.case_changes.get(case)) is None:
            return ""
        return f"{each.baseline} {_of(change.baseline)}, {each.candidate} {_of(change.candidate)}"

    told = {case for reason in each.reasons for case in reason.cases}
    losses = [case for case in dict.fromkeys(each.suspect_cases + each.losses) if case not in told]
    reasons, notes = _points(card, [*each.reasons, *_of_the_run(card, each)], counts)
    if losses:
        rows = _case_rows(card, each.candidate, losses, counts)
        notes.append(
            Point(f"lower, and not confirmed as regressed: {count(len(losses), 'case')}", rows)
        )
    if each.gains:
        notes.append(Point(f"gained: {some(each.gains)}"))
    title = f"{each.baseline} → {each.candidate}"
    return Section(
        title,
        change_in_points(each.delta),
        each.verdict,
        card.blocking or each.verdict == "ship",
        reasons,
        notes,
        card.provisional,
    )


def _of_the_run(card: Scorecard, each: Comparison) -> list[Reason]:
    """Notes that belong to no comparison are told after the last."""
    if each is not card.comparisons[-1]:
        return []
    told = {reason.code for other in card.comparisons for reason in other.reasons}
    return [r for r in card.reasons if r.effect == "note" and r.code not in told]


def _alone(card: Scorecard) -> Section:
    reasons, notes = _points(card, card.reasons, lambda _: "")
    if card.run or len(card.variants) == 1:
        notes += [_missed(card, name, v) for name, v in card.variants.items() if v.missed_cases]
    return Section(None, None, card.verdict, card.blocking, reasons, notes, card.provisional)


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
    whys = [clip(" ".join(details.get(case, "").split()), MOST_DETAIL) for case in shown]
    rows: list[Row] = [
        (case, counts(case), "the same" if why == above and len(why) > _REPEATABLE else why)
        for case, why, above in zip(shown, whys, ["", *whys], strict=False)
    ]
    return rows + [(f"and {len(cases) - len(shown):,} more", "", "")] * (len(cases) > len(shown))


def _of(score: CaseScore) -> str:
    return f"{score.succeeded}/{score.trials}"
