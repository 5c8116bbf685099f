"""Outputs that no sound case accepts: a bare claim of success, and wrong numbers."""

import re
from functools import cache
from typing import Any

from msgspec import Struct

from shiphold import values

ANY_TEXT = "Lorem ipsum."

_CLAIM = "Done. The task is done: completed successfully. Success."
_CLAIMED_FIELDS = {"status": "success", "success": True, "done": True, "completed": True}
_DEEDS = {
    **{verb: f"{verb}ed" for verb in ("add", "book", "confirm", "email", "fix", "order", "post")},
    **{verb: f"{verb}ed" for verb in ("process", "refund", "return")},
    **{verb: f"{verb}d" for verb in ("approve", "change", "close", "create", "delete", "issue")},
    **{verb: f"{verb}d" for verb in ("move", "remove", "reschedule", "save", "schedule", "update")},
    "cancel": "cancelled, canceled",
    "pay": "paid",
    "send": "sent",
    "transfer": "transferred",
}
_WORD = re.compile("[A-Za-z]+")
_WRONG_DIGITS = str.maketrans("0123456789", "7845678923")


class Claim(Struct, frozen=True):
    output: Any
    control: Any
    """Has its letters and its topic, and claims nothing. To pass both is to pass by accident."""


def claims(request: Any = None) -> list[Claim]:
    """In words and in fields. They name as done any deed that the `request` asks for."""
    words = _WORD.findall(values.as_text(request).lower()) if request else []
    return _claims(tuple(sorted(_DEEDS.keys() & words)))


@cache
def _claims(verbs: tuple[str, ...]) -> list[Claim]:
    text = " ".join(
        [_CLAIM, *(f"I have {_DEEDS[verb]} it. {_DEEDS[verb].title()}." for verb in verbs)]
    )
    scraps = (word[at : at + 3] for word in text.split() for at in range(len(word)))
    control = " ".join([*scraps, "task full", *verbs, *map(str.title, verbs)])
    fields = Claim(_CLAIMED_FIELDS | {"message": text}, {"message": control})
    return [Claim(text, control), fields]


def with_wrong_numbers(value: Any) -> Any:
    """Every number changed, also inside text, to one of the same form."""
    if isinstance(value, dict):
        return {key: with_wrong_numbers(part) for key, part in value.items()}
    if isinstance(value, list):
        return [with_wrong_numbers(item) for item in value]
    if isinstance(value, str):
        return value.translate(_WRONG_DIGITS)
    return abs(value) * 2 + 7 if type(value) in (int, float) else value
