"""How a suite says where its versions are kept, and what a release must show beyond a ship."""

from typing import Annotated

from msgspec import Meta

from shiphold.suite.fields import CONDITION, Quantity, Strict, Text


class Release(Strict, frozen=True):
    """`mlflow` is the URI of a registry, or true for the one in MLFLOW_TRACKING_URI."""

    model: Text | None = None
    mlflow: Text | bool = False
    conditions: tuple[Annotated[str, Meta(pattern=CONDITION)], ...] = ()
    max_latency: Quantity | None = None
