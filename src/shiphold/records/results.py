"""What is known of a case, wherever its results came from."""

from typing import Literal

from msgspec import Struct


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

    def differs_from(self, other: "CaseInfo") -> bool:
        """Whether the content is known to differ."""
        pairs = (self.input, other.input), (self.checks, other.checks)
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)
