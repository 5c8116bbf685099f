"""The manifest of imported traffic. It is committed, and the traffic itself is not."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored


class ExportFile(Struct, frozen=True):
    path: str
    format: str
    bytes: int
    sha256: str


class Window(Struct, frozen=True):
    """When the first and the last trace started."""

    first: datetime
    last: datetime


class Import(Stored, frozen=True, kw_only=True, tag="shiphold/import@1"):
    id: str
    """Of the files and of how they were read."""
    at: datetime
    source: str
    query: str | None = None
    window: Window | None = None
    rows: int
    """The number of traces."""
    hash: str
    """The SHA-256 of the file, or of the sorted hashes of several."""
    files: tuple[ExportFile, ...] = ()
    map: dict[str, str] = {}
    left_out: int = 0
    """Traces in which no model, tool or agent took part, such as health checks."""

    def data_path(self, folder: TrustFolder) -> Path:
        return folder.private / "imports" / f"{self.id}.jsonl"


def imports_ledger(folder: TrustFolder) -> Ledger[Import]:
    return Ledger(folder.path / "imports.jsonl", Import)


def current_imports(folder: TrustFolder) -> list[Import]:
    """Oldest first. Files that were imported again, in another way, count as last read."""
    latest = {entry.hash: entry for entry in imports_ledger(folder)}
    return sorted(latest.values(), key=lambda entry: entry.at)
