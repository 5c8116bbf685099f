"""Keeps the values of secrets out of everything that is written."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from shiphold import values
from shiphold.errors import InputError

_SECRET_NAME = re.compile(
    r"(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|PAT|DSN)($|_)", re.IGNORECASE
)
_SHORTEST_GUESSED, _SHORTEST_NAMED = 8, 4
_PLACEHOLDER = re.compile(r"\[secret:(\w+)\]")


class Secrets:
    """The variables that a suite names, and those whose names say that they hold a secret."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        named = set(named)
        self._values = {
            name: value.strip()
            for name, value in os.environ.items()
            if (name in named or _SECRET_NAME.search(name))
            and len(value.strip()) >= (_SHORTEST_NAMED if name in named else _SHORTEST_GUESSED)
        }
        names = {
            spelling: name for name, value in self._values.items() for spelling in _spellings(value)
        }
        self._names = {each: names[each] for each in sorted(names, key=len, reverse=True)}
        self._needles = [_escaped(spelling).encode() for spelling in self._names]

    def occur_in(self, json: bytes) -> bool:
        return bool(self._needles) and any(map(json.__contains__, self._needles))

    def scrub_text(self, text: str) -> str:
        for spelling, name in self._names.items():  # the longest first, as one may hold another
            text = text.replace(spelling, f"[secret:{name}]")
        return text

    def scrub(self, value: Any) -> Any:
        """The value, as plain JSON, with `[secret:NAME]` in place of each secret."""
        return map_text(values.copy(value), self.scrub_text)

    def restore(self, value: Any) -> Any:
        """Undo `scrub` in memory, so that a regrade sees what the first grading saw."""

        def known(match: re.Match[str]) -> str:
            if match[1] not in self._values:
                raise InputError(
                    f"an output held the value of {match[1]}, which was not stored. "
                    "Set that variable as it was, so that the checks see what the agent said"
                )
            return self._values[match[1]]

        return map_text(value, lambda text: _PLACEHOLDER.sub(known, text))


def _spellings(secret: str) -> tuple[str, ...]:
    """As it is, in a URL, and in JSON that was quoted into a text once or twice."""
    data = os.fsencode(secret)
    in_urls = quote(data), quote(data, safe=""), quote_plus(data)
    return secret, *in_urls, _escaped(secret), _escaped(_escaped(secret))


def _escaped(text: str) -> str:
    return values.encode(text.encode(errors="replace").decode())[1:-1].decode()


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): map_text(item, change) for key, item in value.items()}
    return value
