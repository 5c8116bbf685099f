"""Keeps the values of secrets out of everything that is written."""

import json
import os
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from shiphold import values
from shiphold.errors import InputError, ShipholdError
from shiphold.records.privacy.env_files import variables_near

_SECRET_NAME = re.compile(
    r"((^|_)(KEY|TOKEN|SECRET|PASS|PAT|DSN)|APIKEY|PASSWORD|PASSWD|CREDENTIALS?)\d*($|_)"
    r"|(KEYS?|TOKEN|SECRETS?|_PWD|_AUTH|AUTHORIZATION)\d*$",
    re.IGNORECASE,
)
_SHORTEST_GUESSED, _SHORTEST_NAMED = 8, 4
_PLACEHOLDER = re.compile(r"\[secret:([\w.]+)\]")
_PASSWORD_IN_URL = re.compile(r"://[^\s/@:]*(:[^\s/]+@)")

Source = str | Path
"""A variable that holds a secret, or a folder whose `.env` files an agent may load."""


class Secrets:
    """The variables that a suite names, those whose names say so, and passwords in any URL."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self._values = dict(_secrets_in(list(sources)))
        names = {
            spelling: name for name, value in self._values.items() for spelling in _spellings(value)
        }
        self._names = {each: names[each] for each in sorted(names, key=len, reverse=True)}
        self._needles = [_escaped(spelling).encode() for spelling in self._names]

    def occur_in(self, line: bytes) -> bool:
        return bool(self._needles) and any(map(line.__contains__, self._needles))

    def scrub_text(self, text: str) -> str:
        for spelling, name in self._names.items():  # the longest first, as one may hold another
            text = text.replace(spelling, f"[secret:{name}]")
        return text

    def scrub(self, value: Any) -> Any:
        """The value, as plain JSON, with `[secret:NAME]` in place of each secret."""
        return map_text(values.copy(value), self.scrub_text)

    def digests(self, scrubbed: str) -> dict[str, str]:
        """Of the secrets that were taken out of this text."""
        labels = filter(self._values.__contains__, _PLACEHOLDER.findall(scrubbed))
        return {label: _digest(self._values[label]) for label in labels}

    def restore(self, value: Any, digests: Mapping[str, str] | None = None) -> Any:
        """Undo `scrub` in memory, so that a regrade sees what the first grading saw."""
        by_digest = {_digest(secret): secret for secret in self._values.values()}

        def known(match: re.Match[str]) -> str:
            digest = (digests or {}).get(match[1])
            secret = by_digest.get(digest) if digest else self._values.get(match[1])
            if secret is None:
                raise InputError(
                    f"an output held {match[0]}, which was not stored. Give that variable the "
                    "value that it had, so that the checks see what the agent said"
                )
            return secret

        return map_text(value, lambda text: _PLACEHOLDER.sub(known, text))


@contextmanager
def scrubbing_errors(sources: Iterable[Source]) -> Iterator[None]:
    """Whoever catches an error does not know which variables the suite names."""
    try:
        yield
    except ShipholdError as error:
        error.args = (Secrets(sources).scrub_text(str(error)),)
        raise


def _secrets_in(sources: list[Source]) -> Iterator[tuple[str, str]]:
    """Each with its label. A variable's second value, from another file, is `NAME.v2`."""
    named, seen = set(sources), Counter[str]()
    found = *os.environ.items(), *variables_near(s for s in sources if isinstance(s, Path))
    for name, value in dict.fromkeys((name, text.strip()) for name, text in found if text):
        seen[name] += 1
        label = name if seen[name] == 1 else f"{name}.v{seen[name]}"
        shortest = _SHORTEST_NAMED if name in named else _SHORTEST_GUESSED
        is_secret = len(value) >= shortest and (name in named or bool(_SECRET_NAME.search(name)))
        for number, part in enumerate(_parts(value, is_secret), 1):
            yield f"{label}.{number}", part
        if is_secret:
            yield label, value


def _parts(value: str, is_secret: bool) -> list[str]:
    """What may be shown apart from the rest: a password, a bearer's token, a line of a key.

    A plain word, such as the password `postgres`, is taken only where it stands in its URL.
    """
    in_urls = _PASSWORD_IN_URL.findall(value) if "://" in value else []
    words = [unquote(each[1:-1]) for each in in_urls] + (value.split() if is_secret else [])
    return in_urls + [
        word for word in words if len(word) >= _SHORTEST_GUESSED and not word.isalpha()
    ]


def _spellings(secret: str) -> tuple[str, ...]:
    """As it is, in a URL, as Python prints it, in base64, and in JSON quoted once or twice."""
    data = os.fsencode(secret)
    in_urls = quote(data), quote(data, safe=""), quote_plus(data)
    in_python = repr(secret)[1:-1], json.dumps(secret)[1:-1]
    in_json = _escaped(secret), _escaped(_escaped(secret))
    return secret, *in_urls, *in_python, b64encode(data).decode(), *in_json


def _digest(secret: str) -> str:
    """Too short to confirm a guess of any real key."""
    return blake2b(os.fsencode(secret), digest_size=3).hexdigest()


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
