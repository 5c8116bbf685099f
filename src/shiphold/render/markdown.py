"""The scorecard as Markdown, in which users' and agents' text stays text."""

import re
from collections.abc import Iterator

from shiphold.render.outline import Point, Row, Section, outline
from shiphold.scorecard.model import Scorecard

_INERT = re.compile(
    r"(?:[^\W_]|[ ,;%()/+=−–→^'\"-]|(?<=[^\W_])_(?=[^\W_])|\.(?![^\W\d])|[:](?= )|\$(?=[\d/]))*"
)


def render(card: Scorecard) -> str:
    view = outline(card)
    verdict = f": {view.verdict.upper()}" if view.verdict else ""
    blocks = [f"## {_text(view.suite)}{verdict}", view.facts]
    for section in view.sections:
        blocks += _section(section)
    blocks += map(table, view.tables)
    return "\n\n".join(blocks) + "\n"


def _section(section: Section) -> Iterator[str]:
    if section.title and section.verdict:
        change = f", {section.change}" if section.change else ""
        yield f"### {_text(section.title)}: {section.verdict.upper()}{change}"
    for point in section.reasons + section.notes:
        yield from _point(point)


def _point(point: Point) -> Iterator[str]:
    yield f"- {_text(point.text)}" + (f"\n- Next: {_code(point.next)}" if point.next else "")
    if point.cases:
        yield table([("case", "succeeded", "why"), *point.cases])


def table(rows: list[Row]) -> str:
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    lines = [
        [_text(cell).replace("|", "\\|") for cell in row] for row in zip(*columns, strict=True)
    ]
    lines.insert(1, ["---"] * len(columns))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(text: str) -> str:
    """Plain words as they are. Anything that could be markup, a link or a mention, as code."""
    return text if _INERT.fullmatch(text) else _code(text)


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * ("`" in text)
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"
