"""What a tool does, as far as its name tells."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from shiphold.exchange import ToolCall
from shiphold.records.traffic.fakes import is_failure

Effect = Literal["changes", "reads", "hands_off", "none"]

_HANDOFF = re.compile(r"hand ?(off|over)|escalat|transfer .*\b(human|agent|person|operator)")
_VERBS: dict[Effect, str] = {
    "reads": "get list search find lookup look read fetch query retrieve describe view show check "
    "count browse visit inspect select grep",
    "changes": "create add update set edit modify change delete remove cancel book send post write "
    "pay refund issue submit place replace mark save apply",
    "none": "think calculate calculator compute plan final ask clarify",
}
_EFFECTS = {verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()}


class Tools(Struct, frozen=True):
    """`named` are the tools that change things, where the user has said so."""

    named: Collection[str] = ()

    def effect(self, name: str) -> Effect:
        if name in self.named:
            return "changes"
        guess = _guess(name)
        return "reads" if self.named and guess == "changes" else guess

    def having(self, effect: Effect, names: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if self.effect(name) == effect]

    def actions(self, calls: Iterable[ToolCall]) -> list[ToolCall]:
        """The calls that did something."""
        acts = (call for call in calls if self.effect(call.name) in ("changes", "hands_off"))
        return [call for call in acts if not is_failure(call.result)]


@lru_cache(maxsize=4096)
def _guess(name: str) -> Effect:
    """A tool that gives no sign is taken to change things, so that its calls are checked."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
    if _HANDOFF.search(words):
        return "hands_off"
    if re.search(r"\b(and|or)\b|^check (in|out)$", words):
        return "changes"
    return next((_EFFECTS[word] for word in words.split() if word in _EFFECTS), "changes")
