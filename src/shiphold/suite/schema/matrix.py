"""How a suite writes its matrix."""

from typing import Any

from msgspec import field

from shiphold.suite.schema.agent import AgentSpec, WireName
from shiphold.suite.schema.fields import Strict, Text, Url, VariableName


class MatrixAgent(Strict, frozen=True):
    """An agent of the matrix. Without `agent` or `models`, it has the suite's or the matrix's."""

    name: Text | None = None
    """A harness needs none."""
    agent: AgentSpec | None = None
    models: tuple[Text, ...] = ()
    params: dict[str, Any] = field(default_factory=dict)


class MatrixProvider(Strict, frozen=True):
    """A way to reach the models. `aliases` gives this provider's name for a model."""

    name: Text
    aliases: dict[str, Text] = field(default_factory=dict)
    url: Url | None = None
    wire: WireName | None = None
    api_key_env: VariableName | None = None
    params: dict[str, Any] = field(default_factory=dict)


class Matrix(Strict, frozen=True):
    """Agents × models × providers."""

    agents: tuple[MatrixAgent, ...] = ()
    models: tuple[Text, ...] = ()
    providers: tuple[MatrixProvider, ...] = ()
    baseline: Text | None = None

    def __post_init__(self) -> None:
        if not (self.agents or self.models or self.providers):
            raise ValueError("needs `agents`, `models` or `providers`")
