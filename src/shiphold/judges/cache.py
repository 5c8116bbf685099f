"""Verdicts on disk, a file for each, kept apart by the model that gave them.

Files are written with no lock and no sync. One that is half written, damaged or of another version
does not decode, and its verdict is asked for again.
"""

from hashlib import blake2b
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from shiphold import values
from shiphold.records.folder import RUNS
from shiphold.records.gitignore import ignored_by_git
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


class Cache:
    """The verdicts of one backend. Only those of the model that answered last are handed out."""

    def __init__(self, folder: Path, *, scores_only: bool = False) -> None:
        self._folder, self._scores_only = folder, scores_only
        self._answering = _read(folder / "model.json", _Answering)
        self.change: str | None = None
        """Set once another model has answered. Nothing more is to be asked of the backend."""

    def get(self, key: str) -> Verdict | None:
        return _read(self._file(key, self._answering.model), Verdict) if self._answering else None

    def prepare(self) -> None:
        """Raises OSError, ahead of paying for a verdict that could not be kept."""
        if not self._folder.is_dir():
            ignored_by_git(self._folder.parent)
            self._folder.mkdir(exist_ok=True)

    def put(self, key: str, verdict: Verdict) -> None:
        (file := self._file(key, verdict.model)).parent.mkdir(parents=True, exist_ok=True)
        kept = replace(verdict, rationale="") if self._scores_only else verdict
        file.write_bytes(values.encode(kept))
        was, now = self._answering, _Answering(model=verdict.model)
        if was != now:
            Record(self._folder / "model.json", _Answering).write(now)
        if was is None:
            self._answering = now
        elif was != now:
            self.change = (
                f"the model that answers changed from {was.model or 'one with no name'} to "
                f"{now.model or 'one with no name'}. Pin the model, or accept the new one: "
                "grade the whole run again with shiphold regrade, and calibrate again"
            )

    def _file(self, key: str, model: str | None) -> Path:
        name = blake2b(values.encode((key, model)), digest_size=20).hexdigest()
        return self._folder / f"{name[:2]}/{name[2:]}.json"


def _read(file: Path, kind: type[S]) -> S | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (OSError, *values.NOT_JSON):
        return None
