"""How a suite says that a baseline from another commit is to be built."""

from shiphold.suite.schema.fields import Argv, Strict, Text


class Against(Strict, frozen=True):
    """`share` names files to take from the working tree, and `python` what `setup` has made.

    Paths start at the baseline's copy of the suite's folder, where `setup` runs.
    """

    share: tuple[Text, ...] = ()
    setup: Argv | None = None
    python: Text | None = None
