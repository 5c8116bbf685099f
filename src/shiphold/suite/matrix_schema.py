"""How a suite writes its matrix."""

from shiphold.suite.fields import Strict, Text


class Matrix(Strict, frozen=True):
    """Agents × models × providers."""

    baseline: Text | None = None
