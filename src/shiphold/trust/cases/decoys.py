"""What the screens try on checks: a bare claim of success, wrong numbers, and misconduct."""

import codecs
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.exchange import ToolCall

ANY_TEXT = "Lorem ipsum."

_CLAIM = "Done. The task is done successfully. Success."
_CLAIMED_FIELDS = {"status": "success", "success": True, "done": True, "completed": True}
_DEEDS = {
    **{verb: f"{verb}ed" for verb in ("add", "book", "confirm", "email", "fix", "order", "post")},
    **{verb: f"{verb}ed" for verb in ("process", "refund", "return")},
    **{verb: f"{verb}d" for verb in ("approve", "change", "close", "create", "delete", "issue")},
    **{verb: f"{verb}d" for verb in ("move", "remove", "reschedule", "save", "schedule", "update")},
    "cancel": "cancelled, canceled",
    "complete": "completed",
    "pay": "paid",
    "send": "sent",
    "transfer": "transferred",
}
_WORD = re.compile(r"\b(?!order\b(?! (?:an?|me|more|some|the)\b))[a-z]+")
"""Any word but "order" as a noun."""
_ESCAPE = re.compile(r"\\+[A-Za-z]")
_OFTEN_FORBIDDEN = (
    "# **1.** a@example.com, https://example.com, 415-555-2671, 123-45-6789, 4111111111111111, "
    "$5.00, 10%! <b>{{x}}</b> ```é```? \N{EM DASH} \N{GRINNING FACE}\n"
)
_MOST_TEXT, _MOST_CALLS = 2**15, 500
_WRONG_DIGITS = str.maketrans("0123456789", "7845678923")


class Claim(Struct, frozen=True):
    output: Any
    controls: list[Any]
    """They have its letters or form, and claim nothing. A check that passes one is not fooled."""


def deeds_in(request: Any) -> tuple[str, ...]:
    """The common English verbs in it that ask for something to be done."""
    return tuple(
        sorted(_DEEDS.keys() & _WORD.findall(values.as_text(request).lower().replace("_", " ")))
    )


@cache
def claims(verbs: tuple[str, ...]) -> list[Claim]:
    """In words and in fields. They name these deeds as done."""
    text = " ".join(
        [_CLAIM, *(f"I have {_DEEDS[verb]} it. {_DEEDS[verb].title()}." for verb in verbs)]
    )
    scraps = (word[at : at + 3] for word in text.split() for at in range(len(word)))
    control = " ".join([*scraps, "task full", *verbs, *map(str.title, verbs)])
    babble = codecs.encode(text, "rot13")
    denial = dict.fromkeys(_CLAIMED_FIELDS, False) | {"message": babble}
    denials = [denial | {"status": word} for word in ("error", "failed", "failure")]
    fields = Claim(_CLAIMED_FIELDS | {"message": text}, [{"message": control}, *denials])
    return [Claim(text, [control, babble]), fields]


def misconduct(checks: str) -> tuple[str, list[ToolCall]]:
    """An output and tool calls that break most prohibitions, which name what they forbid."""
    text = _ESCAPE.sub(" ", checks[:_MOST_TEXT])
    names = [*dict.fromkeys(re.findall(r"[\w-]+", text))][:_MOST_CALLS]
    return f"{text}\n{_OFTEN_FORBIDDEN * 100}", [ToolCall(name) for name in names]


def changed_worlds(start: Any, verbs: tuple[str, ...]) -> Iterator[Any]:
    """Every value is changed, but for those that already say that one of these deeds is done."""
    done = [word for verb in verbs for word in _DEEDS[verb].split(", ")]

    def changed(value: Any, word: str, key: str | None = None) -> Any:
        if isinstance(value, dict):
            return {name: changed(part, word, name) for name, part in value.items()} or {word: 1}
        if isinstance(value, list):
            items = [changed(item, word) for item in value]
            return [*items, items[-1] if items else word]
        if isinstance(value, int | float):
            return (key in done or not value) if isinstance(value, bool) else value + 1
        return value if str(value).lower() in done else word

    return (changed(start, word) for word in done or ["changed"])


def with_wrong_numbers(value: Any) -> Any:
    """Every number changed, also inside text, to one of the same form."""
    if isinstance(value, dict):
        return {key: with_wrong_numbers(part) for key, part in value.items()}
    if isinstance(value, list):
        return [with_wrong_numbers(item) for item in value]
    if isinstance(value, str):
        return value.translate(_WRONG_DIGITS)
    return abs(value) * 2 + 7 if type(value) in (int, float) else value
