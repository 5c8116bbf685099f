"""What a runner of GitHub Actions or Gitea Actions says about the event that started a job."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from shiphold.errors import InputError


class Tip(Struct, frozen=True):
    sha: str


class PullRequest(Struct, frozen=True):
    number: int
    head: Tip | None = None
    base: Tip | None = None
    merge_base: str | None = None
    """Only Gitea gives it."""


class MergeGroup(Struct, frozen=True):
    base_sha: str


class Event(Struct, frozen=True):
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    before: str | None = None
    """The tip of the branch before a push; all zeros if the push made the branch."""

    def base(self, parents: list[str]) -> str:
        """The commit to compare with, given the parents of the one that is checked out."""
        if pull := self.pull_request:
            # GitHub checks out a trial merge, whose first parent may be newer than `base`.
            if pull.head and parents[1:] == [pull.head.sha]:
                return parents[0]
            if base := pull.merge_base or (pull.base and pull.base.sha):
                return base
        if self.merge_group:
            return self.merge_group.base_sha
        if self.before and self.before.strip("0"):
            return self.before
        raise InputError(
            "this event has no base commit. Set the input `against`, or `command: run`"
        )


def read_event() -> Event:
    """Outside a runner, an event with nothing in it."""
    if not (name := os.environ.get("GITHUB_EVENT_PATH")):
        return Event()
    try:
        return msgspec.json.decode(Path(name).read_bytes(), type=Event)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"GITHUB_EVENT_PATH does not name an event: {error}") from None
