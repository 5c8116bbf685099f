"""How a suite sets up the sandbox of an agent."""

from typing import Annotated, Literal

from msgspec import Meta, field

from shiphold.suite.schema.endpoint import Endpoint
from shiphold.suite.schema.fields import Strict, Text, VariableName


class Sandbox(Strict, frozen=True, kw_only=True):
    """With an `image` it is a container, and without one it is made by bubblewrap."""

    engine: Literal["bubblewrap", "podman", "docker"] | None = None
    image: Text | None = None
    engine_args: tuple[Text, ...] = ()
    memory_mb: Annotated[int, Meta(ge=16, le=2**24)] = 4096
    processes: Annotated[int, Meta(ge=8, le=2**22)] = 1024
    mounts: tuple[Text, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    secrets_env: tuple[VariableName, ...] = ()
    endpoint: Endpoint | None = None

    def __post_init__(self) -> None:
        if not all(name.isascii() and name.isidentifier() for name in self.env):
            raise ValueError("each key of `env` must be the name of an environment variable")
        if self.engine == "bubblewrap" and self.image:
            raise ValueError("bubblewrap takes no `image`. Remove it, or use podman or docker")
        if self.engine in ("podman", "docker") and not self.image:
            raise ValueError(f"{self.engine} needs an `image`")
        if self.engine_args and not self.image:
            raise ValueError("`engine_args` are for podman and docker, which need an `image`")
        if self.image and self.image.startswith("-"):
            raise ValueError("`image` is an option. Put options in `engine_args`")
