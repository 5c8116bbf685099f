"""How a suite says that a baseline from another commit is to be built."""

from shiphold.suite.fields import Argv, Strict


class Against(Strict, frozen=True):
    """`setup` runs in the baseline's copy of the suite's folder."""

    setup: Argv | None = None
