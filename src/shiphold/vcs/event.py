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


def read_event() -> Event:
    """Outside a runner, an event with nothing in it."""
    if not (name := os.environ.get("GITHUB_EVENT_PATH")):
        return Event()
    try:
        return msgspec.json.decode(Path(name).read_bytes(), type=Event)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"GITHUB_EVENT_PATH does not name an event: {error}") from None
