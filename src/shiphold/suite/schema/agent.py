"""How a suite names its agent and its hooks."""

from typing import Any, Literal

from msgspec import UNSET, UnsetType, field
from msgspec.structs import replace

from shiphold.suite.schema.endpoint import Endpoint as Endpoint
from shiphold.suite.schema.fields import (
    Argv,
    FunctionName,
    OneOf,
    Positive,
    Strict,
    Text,
    Url,
)
from shiphold.suite.schema.harness import HarnessKeys
from shiphold.suite.schema.sandbox import Sandbox

WireName = Literal["openai-chat", "openai-responses", "anthropic-messages"]


class HttpApi(Endpoint, frozen=True, kw_only=True):
    """An existing API: `body` is a template, and `reply` says where each part of a reply is."""

    body: Any = None
    reply: dict[str, Text] | None = None


class Tool(Strict, frozen=True):
    """A tool that a model may call. `parameters` is a JSON Schema."""

    name: Text
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})


class Llm(Endpoint, frozen=True, kw_only=True):
    """A model behind one of the three wires. `url` is the base, such as `http://host/v1`."""

    wire: WireName = "openai-chat"
    model: Text | None = None
    system: str | None = None
    prompt: Text | None = None
    tools: list[Tool] = field(default_factory=list)
    temperature: float | None = None
    max_tokens: Positive | None = None
    params: dict[str, Any] = field(default_factory=dict)


class AgentSpec(HarnessKeys, frozen=True):
    """The agent: a Python function, a command, an HTTP endpoint, a model, a CLI or a replay."""

    KINDS = ("python", "command", "http", "llm", "harness", "replay")

    python: FunctionName | UnsetType = UNSET
    command: Argv | UnsetType = UNSET
    http: Url | HttpApi | UnsetType = UNSET
    llm: Llm | UnsetType = UNSET
    replay: Literal[True] | UnsetType = UNSET
    io: Literal["json", "text", "jsonl"] | UnsetType = UNSET
    sandbox: Sandbox | bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.io is not UNSET and self.command is UNSET:
            raise ValueError("`io` belongs to a `command` agent")
        self.vet_harness(self.sandbox)
        if self.box and not (self.command or self.harness):
            raise ValueError("`sandbox` belongs to a `command` agent or a `harness`")

    @property
    def box(self) -> Sandbox | None:
        """The settings of its sandbox, if it runs in one."""
        box = Sandbox() if self.sandbox is True else self.sandbox or None
        return self.with_gateway(box or Sandbox()) if self.harness else box

    @property
    def endpoint(self) -> Endpoint | None:
        """Where the agent is reached, when that is over the network."""
        if isinstance(self.http, str):
            return HttpApi(url=self.http)
        return self.http or self.llm or self.gateway

    def model_apart(self) -> tuple["AgentSpec", str | None]:
        """What it does whatever its model, and the model that it names itself."""
        if self.llm:
            return replace(self, llm=replace(self.llm, model=None)), self.llm.model
        return replace(self, model=None, install=None), self.model


class Hook(OneOf, frozen=True):
    """A function or a command that takes the request."""

    KINDS = ("python", "command")

    python: FunctionName | UnsetType = UNSET
    command: Argv | UnsetType = UNSET


class Hooks(Strict, frozen=True):
    """Hooks that prepare and inspect the world that the agent acts on."""

    setup: Hook | None = None
    seed: Hook | None = None
    observe: Hook | None = None
    reset: Hook | None = None
