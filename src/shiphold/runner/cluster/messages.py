"""The lines of JSON that pass between the driver and a worker's executor. None holds a secret."""

from msgspec import Struct

from shiphold.records.attempt import Attempt, Transcript
from shiphold.records.manifest import Manifest


class Open(Struct, frozen=True, tag=True):
    project: str
    """The driver's working directory."""
    suite: str
    """From the project."""
    eval_files: dict[str, str]
    """A hash of each, by its path from the suite's folder."""
    concurrency: int
    manifest: Manifest


class SetUp(Struct, frozen=True, tag=True):
    pass


class Make(Struct, frozen=True, tag=True):
    variant: str
    case: str
    trial: int
    attempt: int


class Close(Struct, frozen=True, tag=True):
    pass


Work = Open | SetUp | Make | Close


class Order(Struct, frozen=True):
    id: int
    work: Work


class Made(Struct, frozen=True):
    """What the driver is to record."""

    transcript: Transcript
    attempt: Attempt
    detail: str | None
    pause: float
    """The seconds for which the agent's endpoint has asked to be left alone."""


class Answer(Struct, frozen=True, omit_defaults=True):
    id: int
    refusal: str | None = None
    made: Made | None = None
    changed: tuple[str, ...] = ()
    """For `Close`: the eval files that are no longer as they were."""
