"""The texts of a page: each kept once, without secrets, and within a size that a browser takes."""

from typing import Any

import msgspec

from shiphold import values
from shiphold.records.privacy.secrets import Secrets
from shiphold.render.html.cases.model import Part, Text

MOST_EACH, MOST_IN_ALL = 8_000, 16_000_000
_ONE_LINE = 64


class Texts:
    def __init__(self, secrets: Secrets, share: float) -> None:
        self.kept: list[str] = []
        self._secrets = secrets
        self._places: dict[str, Text] = {}
        self._room = MOST_IN_ALL * share

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def add(self, text: str) -> Text:
        if len(text) > MOST_EACH:
            text = _clipped(self._secrets.scrub_text(text))  # half a secret would not be found
        if (place := self._places.get(text)) is None:
            place = self._places[text] = len(self.kept)
            self.kept.append(self._secrets.scrub_text(text))
            self._room -= len(text)
        return place

    def parts(self, titled: dict[str, str | None]) -> list[Part]:
        return [Part(title, self.add(text)) for title, text in titled.items() if text is not None]


def readable(value: Any) -> str:
    """Text as it is, and anything else as JSON, on several lines where one would be long."""
    text = values.as_text(value)
    return text if isinstance(value, str) or len(text) <= _ONE_LINE else msgspec.json.format(text)


def _clipped(text: str) -> str:
    """The end is kept too, since that is where an answer or an error often is."""
    head, tail = text[: MOST_EACH * 3 // 4], text[-MOST_EACH // 4 :]
    return f"{head}\n[{len(text) - MOST_EACH:,} characters are left out here]\n{tail}"
