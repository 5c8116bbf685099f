"""How a suite names a coding agent's CLI. These keys stand beside `harness`, in `agent`."""

import re
from typing import Any, Literal

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from shiphold.suite.schema.endpoint import Endpoint
from shiphold.suite.schema.fields import OneOf, Positive, Quantity, Text
from shiphold.suite.schema.sandbox import Sandbox

VERSION = re.compile(r"\d+\.\d+\.\d+(?:-[\w.-]+)?", re.ASCII)


class HarnessKeys(OneOf, frozen=True):
    harness: Literal["claude", "codex", "gemini"] | UnsetType = UNSET
    version: Text | None = None
    model: Text | None = None
    gateway: Endpoint | None = None
    settings: dict[str, Any] | None = None
    max_turns: Positive | None = None
    max_budget_usd: Quantity | None = None
    install: Text | None = None

    def vet_harness(self, sandbox: Sandbox | bool | UnsetType) -> None:
        if self.harness is UNSET:
            if given := [key for key in HarnessKeys.__struct_fields__ if getattr(self, key)]:
                hint = ". Put it on a variant, or inside `llm`" if given[0] == "model" else ""
                raise ValueError(f"`{given[0]}` belongs to a `harness` agent{hint}")
        elif not VERSION.fullmatch(self.version or ""):
            raise ValueError("a harness needs an exact `version`, such as 2.1.358")
        elif sandbox is False:
            raise ValueError("a harness always runs in a sandbox. Remove `sandbox: false`")
        elif isinstance(sandbox, Sandbox) and sandbox.endpoint:
            raise ValueError("a harness reaches its `gateway` alone. Move `sandbox.endpoint` there")
        elif isinstance(sandbox, Sandbox) and sandbox.image and self.install:
            raise ValueError("the `image` holds the CLI, so `install` would not be used. Remove it")

    def with_gateway(self, sandbox: Sandbox) -> Sandbox:
        """Each CLI adds the version of its API to the address, so one gateway serves them all."""
        if self.gateway is None:
            return sandbox
        root = re.sub(r"(?<!/)/v1(beta)?/?(?=\?|$)", "", self.gateway.url)
        return replace(sandbox, endpoint=replace(self.gateway, url=root))
