"""Attempts together with what is known of their cases, wherever they came from."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from shiphold.records.attempt import Attempt


class CaseInfo(Struct, frozen=True, omit_defaults=True, gc=False):
    category: str | None = None
    input: str | None = None
    """A hash of all that the agent is given."""
    checks: str | None = None
    """A hash of all that decides whether a trial passes."""
    set: Literal["error_finding", "quality_estimate"] | None = None
    is_holdout: bool = False
    """Its text stays out of reports and review."""
    expected: str | None = None
    """A hash of the case's own expectation as written, which needs no check to be built."""


class Imported(Struct, frozen=True):
    """Results from outside. `cases` is complete once `attempts` has been read to its end."""

    attempts: Iterable[Attempt]
    cases: dict[str, CaseInfo]
