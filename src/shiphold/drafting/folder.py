"""The folder in which a suite keeps its drafted cases. Nothing there is ever written over."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from shiphold import values
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored, locked
from shiphold.records.traffic.recordings import Recording, recordings_folder
from shiphold.suite.additions import drafts_folder
from shiphold.suite.load import load_as_written, read_suite_file
from shiphold.suite.schema.suite_file import Case

PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
"""Safe as the name of a file."""
_WORDS = re.compile(r"(?!(?i:inf|infinity|nan)$)[A-Za-z_][A-Za-z0-9_ .,'?!/-]*")


class Drafted(Stored, frozen=True, omit_defaults=True, tag="shiphold/drafted@1"):
    """A case that was drafted once. It does not come back when a person has deleted it."""

    case: str
    traces: tuple[str, ...] = ()
    """As `IMPORT/TRACE`."""


class DraftsFolder:
    def __init__(self, suite_file: Path, ledger: Ledger[Drafted]) -> None:
        self.suite = load_as_written(suite_file, may_be_empty=True)
        self.path = drafts_folder(suite_file)
        self.added: list[Drafted] = []
        self._ids = {str(case.id) for case in (*self.suite.cases, *self.suite.unaccepted)}
        self._ids |= {line.case for line in ledger}
        # Only those of earlier commands, since an export may give two tasks one trace id.
        self._traces = {trace for line in ledger for trace in line.traces}

    def has(self, id: str, traces: Sequence[str] = ()) -> bool:
        return id in self._ids or self._file(id).exists() or not self._traces.isdisjoint(traces)

    def add(
        self, case: Case, recordings: Sequence[Recording] = (), traces: Sequence[str] = ()
    ) -> None:
        """In an order that a crash cannot leave with half a case."""
        id = str(case.id)
        if recordings:
            file = recordings_folder(TrustFolder.of(self.suite.path)) / f"{id}.jsonl"
            _write(file, b"".join(values.encode(each) + b"\n" for each in recordings))
        _write(self._file(id), to_yaml(case).encode())
        self.added.append(Drafted(id, tuple(traces)))
        self._ids.add(id)

    def _file(self, id: str) -> Path:
        return self.path / f"{id if PLAIN_ID.fullmatch(id) else values.fingerprint(id)}.yaml"


@contextmanager
def open_drafts(suite_file: Path) -> Iterator[DraftsFolder]:
    """One drafter at a time."""
    read_suite_file(suite_file)  # so that a refusal leaves no folder behind
    ledger = Ledger(TrustFolder.of(suite_file).path / "drafted.jsonl", Drafted)
    with locked(ledger.path):
        drafts = DraftsFolder(suite_file, ledger)
        try:
            yield drafts
        finally:
            if drafts.added:
                ledger.append(*drafts.added)


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all. `write_whole` would leave a lock file for each case."""
    path.parent.mkdir(exist_ok=True)
    with path.with_suffix(".part").open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".part").replace(path)


def to_yaml(value: Any) -> str:
    """Quoted wherever some version of YAML would read anything but text."""

    class Dumper(yaml.CSafeDumper):
        pass

    def quote(dumper: Any, text: str) -> Any:
        style = None if _WORDS.fullmatch(text) else '"'
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, quote)
    return yaml.dump(
        values.copy(value), None, Dumper, sort_keys=False, allow_unicode=True, width=100
    )
