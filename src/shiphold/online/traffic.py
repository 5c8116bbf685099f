"""The suite and the recorded traffic that a command is about."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shiphold import values
from shiphold.errors import InputError
from shiphold.importers.traces import read_traces
from shiphold.records.evidence.imports import current_imports
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.traffic.trace import Trace
from shiphold.suite.load import load_as_written, read_suite_file, suite_for_outputs
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import SuiteFile
from shiphold.trust.traffic.store import files_at, stored_traces

USUAL_SUITE = Path("suite.yaml")


def suite_at(path: Path | None) -> Suite:
    """It needs no cases and no agent. The usual one need not even exist."""
    written = read_suite_file(path or USUAL_SUITE) if path or USUAL_SUITE.exists() else SuiteFile()
    if written.agent or written.variants:
        return load_as_written(path or USUAL_SUITE, may_be_empty=True)
    return suite_for_outputs(path or USUAL_SUITE, written, ())


def traces_of(suite: Suite, exports: Sequence[Path]) -> Iterator[Trace]:
    """Those in these files and folders, or else all that were imported. The order is the same."""
    if exports:
        return read_traces(*(file for export in exports for file in files_at(export)))
    folder = TrustFolder.of(suite.path)
    if not current_imports(folder):
        fix = f"Name an export, or run: shiphold import EXPORT --suite {suite.path}"
        raise InputError(f"there are no traces. {fix}")
    return stored_traces(folder)


def lot(suite: Suite, *names: object) -> str:
    """A seeded place in a shuffle, which does not depend on what else is shuffled."""
    return values.fingerprint((suite.settings.seed, *names))
