"""What a reader is shown of a scorecard, in plain text that each format then lays out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from shiphold.gating.scorecards import Result, Unscored
from shiphold.records.folder import RunFolder
from shiphold.render.sheet import Grid, Row, Statement, Tone
from shiphold.render.tables import SETS, change_in_points, duration, tables_of
from shiphold.scorecard.model import (
    CaseScore,
    Comparison,
    Reason,
    Scorecard,
    SetChange,
    VariantScore,
)
from shiphold.wording import clip, count, dollars, points, some

MOST_CASES, MOST_DETAIL = 8, 200
SIGN_OFF = "The gate itself changed. A person should sign this off:"
NOT_BLOCKING = " (not blocking)"
_TONES: dict[str, Tone] = {
    "ERROR": "bad",
    "BLOCK": "bad",
    "HOLD": "open",
    "SHIP": "good",
    "DONE": "plain",
}
"""The gravest first."""
_REPEATABLE = 100
"""A longer reason is not repeated for the next case."""


class Section(Struct, frozen=True, kw_only=True):
    """One comparison, or the whole result where nothing was compared."""

    label: str
    """The verdict as it is shown, such as `BLOCK (not blocking)`."""
    title: str = ""
    change: str = ""
    reasons: Sequence[Statement]
    notes: Sequence[Statement] = ()


class Outline(Struct, frozen=True, kw_only=True):
    suite: str
    label: str
    sections: Sequence[Section]
    gate_changes: Sequence[str] = ()
    facts: str = ""
    tables: Sequence[Grid] = ()
    run: str | None = None


def outline(card: Result) -> Outline:
    if isinstance(card, Unscored):
        error = Section(label="ERROR", reasons=[*map(Statement, card.message.splitlines())])
        return Outline(suite=card.suite, label=error.label, sections=[error])
    return Outline(
        suite=card.suite,
        label=_label(card, card.verdict),
        sections=[_comparison(card, each) for each in card.comparisons] or [_alone(card)],
        gate_changes=card.gate_changes,
        facts=", ".join(_facts(card)),
        tables=tables_of(card),
        run=card.run,
    )


def tone(label: str) -> Tone:
    return _TONES[label.split()[0]]


def gravity(label: str) -> tuple[bool, bool, int]:
    """Sorts labels as their exit statuses rank: what blocks comes first, the gravest on top."""
    return is_fine(label), label.endswith(NOT_BLOCKING), [*_TONES].index(label.split()[0])


def is_fine(label: str) -> bool:
    return tone(label) in ("good", "plain")


def counts_of(each: Comparison, case: str) -> str:
    """`main 9/9, branch 0/9`."""
    if (change := each.case_changes.get(case)) is None:
        return ""
    return f"{each.baseline} {_of(change.baseline)}, {each.candidate} {_of(change.candidate)}"


def _label(card: Scorecard, verdict: str | None) -> str:
    if verdict is None:
        return "DONE"
    only_warns = not card.blocking and verdict != "ship"
    return verdict.upper() + " (provisional)" * card.provisional + NOT_BLOCKING * only_warns


def _facts(card: Scorecard) -> Iterator[str]:
    variants = card.variants.values()
    if not any(variant.trials for variant in variants):
        yield "no agent calls"
        return
    if card.conditions and (user := card.conditions.simulator):
        yield f"simulated user {user.name}"
    yield count(max(variant.cases for variant in variants), "case")
    if card.run and (rounds := max((each.rounds for each in card.comparisons), default=0)):
        yield count(rounds, "round")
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
    counts = partial(counts_of, each)
    told = {case for reason in each.reasons for case in reason.cases}
    losses = [case for case in dict.fromkeys(each.suspect_cases + each.losses) if case not in told]
    reasons, notes = _statements(card, [*each.reasons, *_of_the_run(card, each)], counts)
    if losses:
        rows = _case_rows(card, each.candidate, losses, counts)
        text = f"lower, and not confirmed as regressed: {count(len(losses), 'case')}"
        notes.append(Statement(text, cases=rows))
    if each.gains:
        notes.append(Statement(f"gained: {some(each.gains)}"))
    notes += [_in_set(*item) for item in each.sets.items() if item[1].cases < each.cases]
    return Section(
        label=_label(card, each.verdict),
        title=f"{each.baseline} → {each.candidate}",
        change=change_in_points(each.delta),
        reasons=reasons,
        notes=notes,
    )


def _in_set(name: str, it: SetChange) -> Statement:
    is_even = it.bootstrap.low is None
    change = (
        f"{points(it.bootstrap.value or 0)} points on every case"
        if is_even
        else change_in_points(it.bootstrap)
    )
    flips = f"{it.gains:,} gained, {it.losses:,} lost"
    return Statement(f"in the {SETS[name]}, {count(it.cases, 'case')}: {change}; {flips}")


def _of_the_run(card: Scorecard, each: Comparison) -> list[Reason]:
    """Notes that belong to no comparison are told after the last."""
    if each is not card.comparisons[-1]:
        return []
    told = {reason.code for other in card.comparisons for reason in other.reasons}
    return [r for r in card.reasons if r.effect == "note" and r.code not in told]


def _alone(card: Scorecard) -> Section:
    reasons, notes = _statements(card, card.reasons, lambda _: "")
    if card.run or len(card.variants) == 1:
        notes += [_missed(card, name, v) for name, v in card.variants.items() if v.missed_cases]
    return Section(label=_label(card, card.verdict), reasons=reasons, notes=notes)


def _missed(card: Scorecard, name: str, variant: VariantScore) -> Statement:
    missed = variant.missed_cases
    flaky = f", of which {len(variant.flaky_cases):,} flaky" if variant.flaky_cases else ""
    rows = _case_rows(card, name, list(missed), lambda case: _of(missed[case]))
    return Statement(f"{name} missed trials of {count(len(missed), 'case')}{flaky}", cases=rows)


def _statements(
    card: Scorecard, reasons: list[Reason], counts: Callable[[str], str]
) -> tuple[list[Statement], list[Statement]]:
    """The reasons that bear on the verdict, and the notes."""

    def statement(reason: Reason) -> Statement:
        rows = _case_rows(card, reason.variant, reason.cases, counts)
        is_telling = any(counted or why for _, counted, why in rows)
        return Statement(reason.message, next=reason.next, cases=rows if is_telling else ())

    notes = [statement(reason) for reason in reasons if reason.effect == "note"]
    return [statement(reason) for reason in reasons if reason.effect != "note"], notes


def _case_rows(
    card: Scorecard, variant: str | None, cases: list[str], counts: Callable[[str], str]
) -> list[Row]:
    shown, details = cases[:MOST_CASES], {}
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
