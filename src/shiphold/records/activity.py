"""The activity log of a folder: the commands that were run in it, and what people noted."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Literal

from shiphold.records.gitignore import ignored_by_git
from shiphold.records.ledger import Ledger, Stored
from shiphold.records.privacy.secrets import Secrets, Source

LOG = Path(".shiphold", "activity", "log.jsonl")
MAX_TEXT = 4000

NoteKind = Literal["note", "decision", "question", "answer"]

_PLAIN_WORD = re.compile(r"[\w.-]{0,7}|(--[a-z-]+)?[a-z]*")


class Entry(Stored, frozen=True, kw_only=True, omit_defaults=True, tag="shiphold/activity@1"):
    at: datetime
    kind: Literal["command"] | NoteKind
    text: str = ""
    """What was noted, or why the command was refused."""
    args: tuple[str, ...] = ()
    status: int | None = None
    seconds: float | None = None
    question: int | None = None
    """The number of the question that it asks or answers."""

    def option(self, name: str) -> str | None:
        """The value that the command gave this option."""
        words = [part for word in self.args for part in word.split("=", word.startswith("--"))]
        return dict(pairwise(words)).get(name)


def activity_log(path: Path = LOG) -> Ledger[Entry]:
    return Ledger(path, Entry)


def append(entry: Entry, path: Path = LOG) -> None:
    ignored_by_git(path.parent)
    activity_log(path).append(entry)


def scrubbed(texts: Iterable[str], secret_sources: Iterable[Source]) -> list[str]:
    """Without the values of secrets, and what looks like a key or a personal detail."""
    secrets = Secrets(secret_sources)
    return [_redacted(secrets.scrub_text(text).encode(errors="replace").decode()) for text in texts]


def _redacted(text: str) -> str:
    """The patterns take longer to load than all the rest, and most commands need none."""
    if _PLAIN_WORD.fullmatch(text) or os.path.lexists(text):
        return text
    from shiphold.records.privacy.redact import redact

    return str(redact(text))
