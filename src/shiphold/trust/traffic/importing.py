"""What `shiphold import` does."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.records.evidence.imports import current_imports
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.trust.traffic.store import store_import, stored_traces
from shiphold.trust.traffic.sweep import Sweep, sweep


def import_exports(
    suite: Path,
    exports: Sequence[Path],
    *,
    source: str | None = None,
    query: str | None = None,
    format: str | None = None,
    pairs: Sequence[str] = (),
) -> Sweep:
    """Store the exports and sweep them. The suite need not exist yet."""
    folder = _folder_of(suite)
    entry, is_new = store_import(
        folder, exports, source=source, query=query, format=format, map=parse_map(pairs)
    )
    return replace(sweep(stored_traces(folder, [entry]), [entry]), is_new=is_new)


def sweep_imports(suite: Path) -> Sweep:
    """The sweep of all that has been imported."""
    folder = _folder_of(suite)
    if not (imports := current_imports(folder)):
        raise InputError("nothing has been imported yet. Try: shiphold import EXPORT", folder.path)
    return sweep(stored_traces(folder, imports), imports)


def parse_map(pairs: Sequence[str]) -> dict[str, str]:
    mapped: dict[str, str] = {}
    for pair in pairs:
        field, _, column = (part.strip() for part in pair.partition("="))
        if not (field and column):
            raise InputError(f"--map {pair} is not FIELD=COLUMN, such as --map input=question")
        if mapped.setdefault(field, column) != column:
            raise InputError(f"--map gives two columns for `{field}`. Keep one")
    return mapped


def _folder_of(suite: Path) -> TrustFolder:
    if suite.is_dir():
        raise InputError(f"this is a folder. Name a suite, such as {suite / 'suite.yaml'}", suite)
    return TrustFolder.of(suite)
