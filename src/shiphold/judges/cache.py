"""Verdicts on disk, a file for each, kept apart by the model that gave them."""

from hashlib import blake2b
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.folder import RUNS
from shiphold.records.ledger import Record, Stored

FOLDER = RUNS.with_name("judgements")

S = TypeVar("S", bound=Stored)


class Verdict(Stored, frozen=True, kw_only=True, tag="shiphold/judgement@1"):
    score: float
    rationale: str
    model: str | None
    cost_usd: float | None


class _Answering(Stored, frozen=True, kw_only=True, tag="shiphold/answering-model@1"):
    model: str | None


class Shelf:
    """The verdicts of one backend. Only those of the model that answered last are handed out."""

    def __init__(self, root: Path, backend: str, *, scores_only: bool = False) -> None:
        self._scores_only = scores_only
        self._root = root
        self._folder = root / backend
        self._last = Record(self._folder / "model.json", _Answering)
        self._answering = _read(self._last)
        self.change: str | None = None
        """Set once another model has answered. Nothing more is to be asked of the backend."""

    def get(self, key: str) -> Verdict | None:
        return _read(self._entry(key, self._answering.model)) if self._answering else None

    def prepare(self) -> None:
        """Raises OSError, ahead of paying for a verdict that could not be kept."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if not (ignore := self._root / ".gitignore").exists():
            ignore.write_text("*\n")

    def put(self, key: str, verdict: Verdict) -> None:
        was, now = self._answering, _Answering(model=verdict.model)
        self._entry(key, now.model).write(
            replace(verdict, rationale="") if self._scores_only else verdict
        )
        if was != now:
            self._last.write(now)
        if was is None:
            self._answering = now
        elif was != now:
            self.change = (
                f"the model that answers changed from {was.model or 'one with no name'} to "
                f"{now.model or 'one with no name'}. Pin the model, or accept the new one: "
                "grade the whole run again with shiphold regrade, and calibrate again"
            )

    def _entry(self, key: str, model: str | None) -> Record[Verdict]:
        name = blake2b(values.encode((key, model)), digest_size=20).hexdigest()
        return Record(self._folder / name[:2] / f"{name[2:]}.json", Verdict)


def _read(record: Record[S]) -> S | None:
    try:
        return record.read()
    except InputError:  # what is damaged, or of another version, is asked for again
        return None
