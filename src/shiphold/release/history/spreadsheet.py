"""History as CSV: a row for each result."""

import csv
from pathlib import Path

from shiphold.formats.safe_cells import to_cell
from shiphold.release.history.model import History, Result

_PLAIN = [
    name for name in Result.__struct_fields__ if name not in ("at", "cost_by_model", "metrics")
]


def write_csv(history: History, path: Path) -> None:
    rows = [(suite.suite, result) for suite in history.suites for result in suite.results]
    models = sorted({model for suite in history.suites for model in suite.spend})
    metrics = sorted({metric for _, result in rows for metric in result.metrics})
    named = [*(f"cost_usd:{model}" for model in models), *(f"metric:{name}" for name in metrics)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM
        writer = csv.writer(file)
        writer.writerow(map(to_cell, ["suite", "at", *_PLAIN, *named]))
        for suite, result in rows:
            figures = [*map(result.cost_by_model.get, models), *map(result.metrics.get, metrics)]
            cells = [*(getattr(result, name) for name in _PLAIN), *figures]
            safe = (to_cell(cell) if isinstance(cell, str) else cell for cell in cells)
            writer.writerow([to_cell(suite), result.at.isoformat(), *safe])
