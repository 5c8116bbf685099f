"""History as CSV: a row for each result."""

import csv
from functools import cache
from operator import attrgetter
from pathlib import Path

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.safe_cells import to_cell
from shiphold.release.history import History

_LEAD = ("suite", "at")
_TEXTS = ("command", "run", "variant", "version", "name", "simulator", "verdict")
_NUMBERS = ("delta", "cases", "trials", "pass_rate", "low", "high", "cost_usd")


def write_csv(history: History, path: Path) -> None:
    _refuse_other_file(path)
    results = [(suite.suite, result) for suite in history.suites for result in suite.results]
    models = sorted({model for suite in history.suites for model in suite.spend})
    metrics = sorted({metric for _, result in results for metric in result.metrics})
    named = [*(f"cost_usd:{model}" for model in models), *(f"metric:{name}" for name in metrics)]
    safe, texts, numbers = cache(to_cell), attrgetter(*_TEXTS), attrgetter(*_NUMBERS)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM
        writer = csv.writer(file)
        writer.writerow(map(safe, [*_LEAD, *_TEXTS, *_NUMBERS, *named]))
        for suite, r in results:
            figures = *numbers(r), *map(r.cost_by_model.get, models), *map(r.metrics.get, metrics)
            writer.writerow((safe(suite), r.at.isoformat(), *map(safe, texts(r)), *_cells(figures)))


def _refuse_other_file(path: Path) -> None:
    """Cases and labels are CSV too."""
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            start = file.read(100)
        if start and not start.startswith(",".join((*_LEAD, *_TEXTS))):
            raise InputError(
                "this is no earlier export, and would be replaced. Name a new file", path
            )


def _cells(figures: tuple[float | None, ...]) -> list[str]:
    """The JSON encoder writes floats several times as fast as `csv` does."""
    return values.encode(figures)[1:-1].decode().replace("null", "").split(",")
