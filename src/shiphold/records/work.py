"""What an agent did to a repository. It is the `after` of the trial's transcript."""

from typing import Any, Literal

from msgspec import Struct, ValidationError, convert


class ChangedFile(Struct, frozen=True):
    path: str
    change: Literal["added", "changed", "removed"]
    lines: int | None
    """Those added and those removed. None when a side is binary, too large, or no file."""


class CheckRun(Struct, frozen=True):
    status: int | None
    """None when it was stopped, for its time or for its output."""
    output: str
    """The end of stdout and stderr together."""
    hash: str
    """Of the command and the hidden tests that ran."""


class Work(Struct, frozen=True, tag="shiphold/work@1", tag_field="format"):
    diff: str
    changed: list[ChangedFile]
    files: dict[str, str | bool]
    """Changed files and those that checks name: the text, or else whether there is one."""
    check: CheckRun | None


def work_in(after: Any) -> Work | None:
    """None for a world that a hook observed."""
    try:
        return None if after is None else convert(after, Work)
    except ValidationError:
        return None
