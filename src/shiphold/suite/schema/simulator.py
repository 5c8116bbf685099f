"""How a suite names the models that play its users, and how a case describes its user."""

from typing import Annotated, Any

from msgspec import Meta, field

from shiphold.suite.schema.agent import WireName
from shiphold.suite.schema.endpoint import Endpoint
from shiphold.suite.schema.fields import Positive, Share, Strict, Text
from shiphold.suite.schema.judge import Price, refuse_own_params


class Simulator(Endpoint, frozen=True, kw_only=True):
    """A model that plays the user. `url` is the base, such as `http://host/v1`."""

    name: Text
    model: Text
    wire: WireName = "openai-chat"
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    max_tokens: Positive | None = None
    params: dict[str, Any] = field(default_factory=dict)
    price: Price | None = None
    validity: Share | None = None

    def __post_init__(self) -> None:
        refuse_own_params(self.params)


class User(Strict, frozen=True):
    """Whom a simulator plays. `max_turns` counts every message to the agent, `input` included."""

    persona: Text
    goal: Text
    max_turns: Annotated[int, Meta(ge=2, le=100)] = 10
