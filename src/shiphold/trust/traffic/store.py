"""Imports: their traces in the private folder, and their manifest beside it."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.importers.traces import Export
from shiphold.records.evidence.imports import (
    ExportFile,
    Import,
    Window,
    current_imports,
    imports_ledger,
)
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, locked
from shiphold.records.privacy.redact import redact
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.traffic.trace import Trace
from shiphold.suite.load import read_suite_file
from shiphold.suite.schema.policy import Budgets
from shiphold.trust.traffic.sweep import Sweep, against_budgets, sweep
from shiphold.wording import count


def import_exports(
    suite: Path,
    exports: Sequence[Path],
    *,
    source: str | None = None,
    query: str | None = None,
    format: str | None = None,
    pairs: Sequence[str] = (),
) -> Sweep:
    """Store the exports and sweep them. The suite need not exist. A refusal stores nothing."""
    folder, budgets = _folder_of(suite), _budgets_of(suite)
    try:
        entry, is_new = _store(folder, _digests(exports), source, query, format, _parse_map(pairs))
    except InputError as error:
        from shiphold.importers.logs import refuse_log

        if error.file:
            refuse_log(error.file)
        raise
    found = against_budgets(sweep(stored_traces(folder, [entry]), [entry]), budgets)
    return replace(found, is_new=is_new)


def sweep_imports(suite: Path) -> Sweep:
    imports, budgets = imports_of(suite), _budgets_of(suite)
    return against_budgets(sweep(stored_traces(TrustFolder.of(suite), imports), imports), budgets)


def _budgets_of(suite: Path) -> Budgets:
    return read_suite_file(suite).budgets if suite.exists() else {}


def imports_of(suite: Path) -> list[Import]:
    if imports := current_imports(_folder_of(suite)):
        return imports
    raise InputError(f"nothing has been imported. Try: shiphold import EXPORT --suite {suite}")


def _parse_map(pairs: Sequence[str]) -> dict[str, str]:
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


def _store(
    folder: TrustFolder,
    digests: dict[Path, str],
    source: str | None,
    query: str | None,
    format: str | None,
    map: Mapping[str, str],
) -> tuple[Import, bool]:
    """The import of these files, and whether it is new."""
    export = Export(list(digests), format, map)
    files = [
        ExportFile(_shown(path), export.formats[path], path.stat().st_size, digest)
        for path, digest in digests.items()
    ]
    blank = Import(
        id=values.fingerprint([sorted((file.sha256, file.format) for file in files), dict(map)]),
        at=datetime.now(UTC),
        source=source or ", ".join(sorted({file.format for file in files} - {"empty", "tools"})),
        query=query,
        rows=0,
        hash=_joint_hash(list(digests.values())),
        files=tuple(files),
        map=dict(map),
    )
    folder.make_private()
    with locked(blank.data_path(folder)):
        known = next((each for each in current_imports(folder) if each.id == blank.id), None)
        if known and known.data_path(folder).exists():
            return known, False
        entry = _write(export, blank, blank.data_path(folder))
        if not known:
            imports_ledger(folder).append(entry := _redacted(entry, folder))
    return known or entry, not known


def stored_traces(folder: TrustFolder, imports: Sequence[Import] | None = None) -> Iterator[Trace]:
    """The traces of these imports, or of all. One that is in several comes from the newest."""
    return (trace for _, trace in sourced_traces(folder, imports))


def sourced_traces(
    folder: TrustFolder, imports: Sequence[Import] | None = None
) -> Iterator[tuple[Import, Trace]]:
    chosen = current_imports(folder) if imports is None else imports
    seen: set[int] = set()
    for place, entry in reversed(list(enumerate(chosen))):
        own = set()
        for trace in _read(folder, entry):
            mark = _mark(trace)
            if place:
                own.add(mark)
            if mark not in seen:
                yield entry, trace
        seen |= own


def _mark(trace: Trace) -> int:
    """Ids in a table, such as row numbers, can mean something else in the next file."""
    is_own_id = trace.origin.format in ("chat", "table")
    opening = trace.messages[0].text if trace.messages else None
    return hash((trace.id, trace.started, opening) if is_own_id else trace.id)


def _read(folder: TrustFolder, entry: Import) -> Iterator[Trace]:
    if not (path := entry.data_path(folder)).exists():
        names = " ".join(file.path for file in entry.files)
        maps = "".join(f" --map {field}={name}" for field, name in entry.map.items())
        raise InputError(
            f"the traces of import {entry.id} are not here, since git does not keep them. "
            f"Get its files, then run: shiphold import {names}{maps}",
            imports_ledger(folder).path,
        )
    return iter(Ledger(path, Trace))


def _digests(paths: Sequence[Path]) -> dict[Path, str]:
    """A file that is there twice counts once."""
    by_digest: dict[str, Path] = {}
    for path in (file for given in paths for file in files_at(given)):
        if not path.is_file():
            raise InputError("there is no such file. Check the path", path)
        with path.open("rb") as file:
            by_digest.setdefault(hashlib.file_digest(file, "sha256").hexdigest(), path)
    return {path: digest for digest, path in by_digest.items()}


def files_at(path: Path) -> list[Path]:
    """A folder stands for the files in it that are not hidden."""
    if not path.is_dir():
        return [path]
    inside = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
    return sorted(path / each for each in inside if "/." not in f"/{each.as_posix()}")


def _joint_hash(digests: list[str]) -> str:
    joined = "\n".join(sorted(digests))
    return joined if len(digests) == 1 else hashlib.sha256(joined.encode()).hexdigest()


def _shown(path: Path) -> str:
    """A path outside the project could name its user, and means nothing to another."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return whole.relative_to(here).as_posix() if whole.is_relative_to(here) else path.name


def _write(export: Export, blank: Import, path: Path) -> Import:
    draft, secrets = path.with_suffix(".draft"), Secrets()
    rows, window = 0, None
    try:
        with draft.open("wb") as file:
            for trace in export:
                line = values.encode(trace)
                file.write(_scrubbed(trace, secrets) if secrets.occur_in(line) else line)
                file.write(b"\n")
                rows, window = rows + 1, _widened(window, trace.started)
            file.flush()
            os.fsync(file.fileno())
        if not rows:
            raise _nothing_in(export)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return replace(blank, rows=rows, window=window, left_out=export.left_out)


def _scrubbed(trace: Trace, secrets: Secrets) -> bytes:
    return values.encode(secrets.scrub(trace) | {"format": Trace.__struct_config__.tag})


def _widened(window: Window | None, time: datetime | None) -> Window | None:
    if time is None or (window and window.first <= time <= window.last):
        return window
    return Window(min(window.first, time), max(window.last, time)) if window else Window(time, time)


def _nothing_in(export: Export) -> InputError:
    cause = (
        f"no agent, model or tool took part in any of its {count(export.left_out, 'trace')}. "
        "Export spans that have GenAI or OpenInference attributes"
        if export.left_out
        else "there are no traces in it. Check the export's filter and dates"
    )
    return InputError(f"nothing was imported: {cause}", next(iter(export.formats), None))


def _redacted(entry: Import, folder: TrustFolder) -> Import:
    words = [entry.source, entry.query, [file.path for file in entry.files], [*entry.map.values()]]
    source, query, paths, columns = redact(words, folder)
    return replace(
        entry,
        source=source,
        query=query,
        files=tuple(
            replace(file, path=path) for file, path in zip(entry.files, paths, strict=True)
        ),
        map=dict(zip(entry.map, columns, strict=True)),
    )
