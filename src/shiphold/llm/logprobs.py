"""How likely each token of an answer was, as both of OpenAI's wires report it."""

from msgspec import Struct


class Token(Struct, frozen=True):
    token: str
    logprob: float | None = None
    """Some servers write a chance of zero as null."""
    top_logprobs: "list[Token] | None" = None
    """The likeliest tokens at this place, which may include this one."""


class Weighed(Struct, frozen=True):
    """The output of an answer that was asked for with log-probabilities."""

    text: str
    tokens: list[Token]
