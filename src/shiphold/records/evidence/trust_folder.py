"""Where a suite keeps its evidence on trust: `evals/chat.trust/` for `evals/chat.yaml`."""

from pathlib import Path
from typing import Self

from shiphold.records.gitignore import ignored_by_git
from shiphold.suite.additions import TRUST_SUFFIX

SUFFIX = TRUST_SUFFIX


class TrustFolder:
    """Text files that are reviewed and committed with the suite, and `private`, which is not."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, suite_file: Path) -> Self:
        return cls(suite_file.with_suffix(SUFFIX))

    @property
    def private(self) -> Path:
        """For what may hold text that nobody has reviewed."""
        return self.path / "private"

    def make_private(self) -> Path:
        """`private`, ready to write in. It ignores itself in git."""
        return ignored_by_git(self.private)
