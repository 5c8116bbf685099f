"""A table of metrics: a `version` column, and a row for each version."""

from collections.abc import Sequence
from pathlib import Path

from shiphold.formats.json_text import JSON_LINES
from shiphold.formats.table import TABLES
from shiphold.importers.batches import read_batches
from shiphold.importers.cells import Cells
from shiphold.importers.scores import ScoreColumns
from shiphold.records.audit_entry import Figures


def read_metrics(path: Path, names: Sequence[str]) -> dict[str, Figures] | None:
    """None for a file of another kind, such as one with a row for each case."""
    if path.suffix.lower() not in (*TABLES, *JSON_LINES) or not path.is_file():
        return None
    cells, scores = Cells(), ScoreColumns(names)
    found: dict[str, Figures] = {}
    for batch in read_batches(path, {"version", "case", *scores.columns}):
        if "version" not in batch.columns or "case" in batch.columns:
            return None
        rows = zip(batch.text("version"), scores.read(batch, cells), strict=True)
        for row, (version, figures) in enumerate(rows):
            if (version := version.strip()) in found:
                raise batch.refuse(f"an earlier row is also version `{version}`. Remove one", row)
            found[version] = {**(figures or {})}
    return found
