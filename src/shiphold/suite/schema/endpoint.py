"""How a suite names something that is reached over the network."""

from msgspec import field

from shiphold.suite.schema.fields import Strict, Url, VariableName


class Endpoint(Strict, frozen=True, kw_only=True):
    """An address, and the names of the variables that hold its keys."""

    url: Url
    api_key_env: VariableName | None = None
    headers: dict[str, str] = field(default_factory=dict)
    headers_env: dict[str, VariableName] = field(default_factory=dict)
