"""Points in ClickHouse, embedded or on a server: one client and the same SQL for both."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

from shiphold.errors import ShipholdError
from shiphold.online.rollout.evidence.points import Point
from shiphold.online.rollout.evidence.samples import Question, Sample, Samples
from shiphold.wording import clip

_TABLE = "shiphold_points_v1"
_TYPES = (*["String"] * 6, "UInt64", "Int64", "Float64", "UInt64", "Int64")
_INSTRUMENTS = ("gauge", "sum", "histogram", "exponential_histogram")
_PAIRED = "_difference"


class Store:
    def __init__(self, reader: Any, writer: Any) -> None:
        """Two clients, so that an analysis does not hold up the receiver."""
        self._reader, self._writer = reader, writer

    def create(self) -> None:
        with clickhouse_errors():
            self._writer.command(_sql("table"))

    def insert(self, points: Sequence[Point]) -> None:
        """They are on the disk when this returns."""
        columns = [*zip(*points, strict=True)]
        with clickhouse_errors():
            self._writer.insert(
                _TABLE, columns, Point._fields, column_type_names=_TYPES, column_oriented=True
            )

    def samples(self, question: Question) -> Samples:
        points = _sql("collected" if question.collector else "received")
        units = _sql(f"{question.metric.origin}_units")
        query = f"WITH points AS ({points}), units AS ({units}) SELECT * FROM ({_sql('samples')})"
        with clickhouse_errors():
            rows = self._reader.query(query, _parameters(question)).result_rows
        return Samples(**{arm: Sample(*figures) for arm, *figures in rows})


def _parameters(question: Question) -> dict[str, Any]:
    metric, tables = question.metric, question.collector
    name = metric.metric.removesuffix(_PAIRED)
    parameters = {
        "min": metric.min,
        "max": metric.max,
        "worse": -1 if metric.better == "higher" else 1,
        "experiment": question.experiment,
        "source": metric.origin,
        "metrics": [name, name + _PAIRED] if metric.origin == "eval" else [metric.metric],
        "difference": name + _PAIRED,
        "since": _nanos(question.since),
        "until": _nanos(question.until),
        "left_out": [*question.left_out],
    }
    if tables:
        parameters["database"] = tables.database
        parameters |= {each: f"{tables.prefix}_{each}" for each in _INSTRUMENTS}
    return parameters


def _nanos(time: datetime) -> int:
    return round(time.timestamp() * 1e6) * 1000


@cache
def _sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


@contextmanager
def clickhouse_errors() -> Iterator[None]:
    from clickhouse_connect.driver.exceptions import ClickHouseError

    try:
        yield
    except (ClickHouseError, OSError) as error:
        raise ShipholdError(f"ClickHouse failed: {clip(str(error), 400)}") from None
