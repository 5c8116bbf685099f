"""Conversations that were recorded for a case, redacted, and kept to be replayed."""

from pathlib import Path
from typing import Any

from shiphold import values
from shiphold.exchange import Turn
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Stored


class Recording(Stored, frozen=True, kw_only=True, omit_defaults=True, tag="shiphold/recording@1"):
    """One trial. A case's file has a line for each."""

    answers: str
    """The `question_hash` of the case when it was drafted."""
    trace_id: str
    turns: tuple[Turn, ...]
    models: tuple[str, ...] = ()
    error: str | None = None


def question_hash(input: Any, followups: tuple[Any, ...]) -> str:
    return values.fingerprint((input, followups))


def recordings_folder(folder: TrustFolder) -> Path:
    """It has a file `CASE.jsonl` for each case that was recorded."""
    return folder.path / "recordings"
