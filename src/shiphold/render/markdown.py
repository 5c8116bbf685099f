"""Scorecards as Markdown that fits one comment. Gate changes and verdicts get their room first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from shiphold.gating.scorecards import Result
from shiphold.render import inert
from shiphold.render.outline import SIGN_OFF, Outline, Section, gravity, is_fine, outline
from shiphold.render.sheet import Row, Statement
from shiphold.wording import count

LIMIT = 64_000
"""In bytes. GitHub takes 65,536 characters, and the rest is left for a marker and a footer."""

_FOR_NOTES = 2_000  # the title, and the lines that say what was left out
_FAIR_SHARE = 6_000
_NAME = 120
_HEADER = ("verdict", "suite", "comparison", "change", "why")


def render(*results: Result) -> str:
    suites = sorted(map(outline, results), key=lambda suite: gravity(suite.label))
    head = [_title(suites), *_head(suites, LIMIT - _FOR_NOTES)]
    details = _details(suites, LIMIT - _FOR_NOTES // 2 - _size(head))
    return "\n\n".join(filter(None, (*head, *details))) + "\n"


def _verdict(view: Outline, section: Section, *, named: bool) -> Row:
    why = "; ".join(reason.text for reason in section.reasons)
    return section.label, view.suite * named, section.title, section.change, why


def _title(suites: list[Outline]) -> str:
    if len(suites) == 1:
        return f"## {inert.text(suites[0].suite, _NAME)}: {suites[0].label}"
    tally = _tally(suite.label for suite in suites)
    return f"## {count(len(suites), 'suite')}: {suites[0].label}\n\n{tally}"


def _tally(labels: Iterable[str]) -> str:
    return ", ".join(f"{number:,} {words}" for words, number in Counter(labels).items())


def _head(suites: list[Outline], room: int) -> list[str]:
    """Gate changes may take half of the room, and more when the verdicts do not need it."""
    several = len(suites) > 1
    changes = [(view.suite * several, change) for view in suites for change in view.gate_changes]
    rows = [_verdict(view, each, named=several) for view in suites for each in view.sections]
    rows.sort(key=lambda row: gravity(row[0]))
    sign_off = _sign_off(changes, max(room // 2, room - _size(_briefest(rows))))
    return [*sign_off, *_verdicts(rows, room - _size(sign_off))]


def _sign_off(changes: list[tuple[str, str]], room: int) -> Iterable[str]:
    if not changes:
        return []
    for most in (room, 300, 100):
        lines = [_change(suite, change, most) for suite, change in changes]
        if _size(lines) <= room:
            break
    kept = _fitting(lines, room)
    rest = _left_out(count(len(lines) - len(kept), "more change")) * (kept != lines)
    return [f"**{SIGN_OFF}**", "\n".join(kept), rest]


def _change(suite: str, change: str, most: int) -> str:
    owner = f"{inert.text(suite, min(_NAME, most // 2))}: " if suite else ""
    return f"- {owner}{inert.sentence(change, most)}"


def _verdicts(rows: list[Row], room: int) -> list[str]:
    for most in (300, 80):
        if _size(lines := inert.table([_HEADER, *rows], most)) <= room:
            return ["\n".join(lines)]
    kept = _fitting(_briefest(rows), room)
    rest = _tally(row[0] for row in rows[len(kept) - 2 :])
    what = "the changes and reasons in this table" + (rest and f", and its rows for {rest}")
    return ["\n".join(kept), _left_out(what)]


def _briefest(rows: list[Row]) -> list[str]:
    return inert.table([row[:3] for row in (_HEADER, *rows)], 60)


def _details(suites: list[Outline], room: int) -> Iterator[str]:
    bare = 0
    for position, suite in enumerate(suites):
        share = min(room, max(_FAIR_SHARE, room // (len(suites) - position)))
        fold = _fold(suite, share, titled=len(suites) > 1)
        bare += not fold
        room -= _size(fold)
        yield from fold
    if bare:
        yield _left_out(f"the details of {count(bare, 'suite')}")


def _fold(view: Outline, room: int, *, titled: bool) -> list[str]:
    is_open = " open" * (not is_fine(view.label))
    start = [f"### {inert.text(view.suite, _NAME)}: {view.label}"] * titled
    start.append(f"<details{is_open}><summary>Details</summary>")
    cut = [_left_out("the rest of these details"), "</details>"]
    details = [*filter(None, _blocks(view))]
    kept = _fitting(details, room - _size(start + cut))
    return kept and [*start, *kept, *(cut[1:] if kept == details else cut)]


def _blocks(view: Outline) -> Iterator[str]:
    yield inert.text(view.facts)
    for section in sorted(view.sections, key=lambda section: gravity(section.label)):
        if section.title and len(view.sections) > 1:
            yield f"#### {inert.text(section.title, 2 * _NAME)}: {section.label}"
        for point in (*section.reasons, *section.notes):
            yield from _point(point)
    yield from ("\n".join(inert.table(table.rows, _NAME)) for table in view.tables)


def _point(point: Statement) -> Iterator[str]:
    write = inert.code if (point.next or "").startswith("shiphold ") else inert.sentence
    step = f"\n- Next: {write(point.next)}" if point.next else ""
    yield f"- {inert.sentence(point.text)}{step}"
    yield "\n".join(inert.table([("case", "succeeded", "why"), *point.cases], 2 * _NAME))


def _left_out(what: str) -> str:
    return f"Left out to fit one comment: {what}. The terminal result and the JSON have it all."


def _fitting(blocks: list[str], room: int) -> list[str]:
    for position, block in enumerate(blocks):
        if (room := room - _size([block])) < 0:
            return blocks[:position]
    return blocks


def _size(blocks: Iterable[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)
