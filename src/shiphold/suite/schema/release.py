"""How a suite says where its versions are kept, and what a release must show beyond a ship."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from shiphold.suite.schema.fields import CONDITION, Quantity, Strict, Text

SQLITE = "sqlite:///"


class Release(Strict, frozen=True):
    """`mlflow` is the URI of a registry, or true for the one in MLFLOW_TRACKING_URI."""

    model: Text | None = None
    mlflow: Text | bool = False
    conditions: tuple[Annotated[str, Meta(pattern=CONDITION)], ...] = ()
    max_latency: Quantity | None = None


def sqlite_file(uri: str | bool, folder: Path) -> Path | None:
    """The file of a registry, if it is one."""
    is_file = isinstance(uri, str) and uri.startswith(SQLITE)
    return folder / str(uri).removeprefix(SQLITE) if is_file else None
