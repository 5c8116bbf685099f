"""Pieces of Markdown in which no text becomes markup, a link, a reference or a mention."""

import re
import unicodedata
from collections.abc import Sequence

from shiphold.render.sheet import Row
from shiphold.wording import clip

MOST_TEXT = 1000

_PLAIN = re.compile(
    r"""(?: [^\W_] | [ ,;%()/+=−–→×^'"…-]
        | (?<=[^\W_]) _ (?=[^\W_])
        | (?<=\d) \. (?=\d) | [.:] (?=[ ]|\Z)
        | (?<![^ (]) \$ (?=\d) | \A \$/success \Z    # none of these can close a formula
    )*""",
    re.VERBOSE,
)
_ACTIVE = re.compile(
    r"""\A (?: [-=:] | \+(?!\d) | \d+ [.)] (?:[ ]|\Z) )    # starts a list, rule or definition
        | (?<![^\W_]) [0-9a-fA-F]{7,} (?![^\W_])           # a commit
        | (?i: gh- \d | ghsa- | cve- | www\. ) | [A-Z]- \d # an issue, an advisory or an address
    """,
    re.VERBOSE,
)
_QUOTED = re.compile(r"(?<![^ (])`[^`]+`(?![^ .,:;)])")
_UNSEEN = {"Cc", "Cf", "Cs"}  # controls, among them those that reverse the text that follows


def text(words: str, most: int = MOST_TEXT) -> str:
    """Plain words as they are, and anything else as code, where forges link nothing."""
    line = _one_line(words, most)
    return line if _is_plain(line) else code(line, most)


def sentence(words: str, most: int = MOST_TEXT) -> str:
    """As `text`, for shiphold's own sentences, whose backticks are meant as code."""
    line = _one_line(words, most)
    return line if _is_plain(_QUOTED.sub("x", line)) else code(line, most)


def code(words: str, most: int = MOST_TEXT) -> str:
    line = re.sub("`{9,}", "````````…", _one_line(words, most))  # GitHub limits a fence's length
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " * ("`" in line)
    return line and f"{fence}{pad}{line}{pad}{fence}"


def table(rows: Sequence[Row], most: int = MOST_TEXT) -> list[str]:
    """The lines of a table without its empty columns. The first row is the header."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    lines = [[_cell(cell, most) for cell in row] for row in zip(*columns, strict=True)]
    lines.insert(1, ["---"] * len(columns))
    return [f"| {' | '.join(line)} |" for line in lines] if columns else []


def _cell(words: str, most: int) -> str:
    # Parsers disagree on whether a backslash before an escaped pipe undoes the escape.
    return text(words, most).replace("\\|", "\\ |").replace("|", "\\|")


def _is_plain(line: str) -> bool:
    return bool(_PLAIN.fullmatch(line)) and not _ACTIVE.search(line)


def _one_line(words: str, most: int) -> str:
    line = clip(words, most)
    spaces = {ord(c): " " for c in set(line) if unicodedata.category(c) in _UNSEEN}
    return " ".join(line.translate(spaces).split())
