"""How a judge is written, and the backend that answers for it."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from shiphold.suite.schema.endpoint import Endpoint
from shiphold.suite.schema.fields import (
    Argv,
    FunctionName,
    Positive,
    Quantity,
    Share,
    Strict,
    Text,
    Url,
    VariableName,
    listed,
)
from shiphold.wording import suggest

Part = Literal["input", "output", "reference", "tool_calls", "state_change", "diff"]
JudgeWire = Literal["openai-chat", "openai-responses", "anthropic-messages", "systemone"]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]

YES_NO = ("yes", "no")
_NAME = re.compile(r"\w[\w .-]{0,79}")
_MOVING_ALIAS = re.compile(r"(^|[^a-z])latest($|[^a-z])", re.IGNORECASE)
_OF_A_SERVER = (
    *("wire", "api_key_env", "headers", "headers_env"),
    *("logprobs", "temperature", "max_tokens", "price"),
)
_OWN_PARAMS = ("model", "messages", "input", "system", "state", "questions", "stream")


def refuse_own_params(params: dict[str, Any]) -> None:
    if taken := [key for key in params if key in _OWN_PARAMS]:
        raise ValueError(f"`params` may not set `{taken[0]}`. Remove it")


class Price(Strict, frozen=True):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars


class Backend(Strict, frozen=True, kw_only=True):
    """What answers a judge's questions: a model at a `url`, a `command` or a `python` function."""

    url: Url | None = None
    command: Argv | None = None
    python: FunctionName | None = None
    wire: JudgeWire = "openai-chat"
    model: Text | None = None
    family: Text | None = None
    api_key_env: VariableName | None = None
    headers: dict[str, str] = field(default_factory=dict)
    headers_env: dict[str, VariableName] = field(default_factory=dict)
    logprobs: bool = False
    probabilistic: bool = False
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = 0.0
    max_tokens: Positive | None = None
    params: dict[str, Any] = field(default_factory=dict)
    price: Price | None = None

    def __post_init__(self) -> None:
        if sum(place is not None for place in (self.url, self.command, self.python)) != 1:
            raise ValueError("needs exactly one of url, command, python")
        if _MOVING_ALIAS.search(self.model or ""):
            raise ValueError(
                f"`{self.model}` is an alias that moves, and a judge is calibrated on one model. "
                "Give the model's exact id"
            )
        if self.url:
            self._vet_server()
        elif stray := [k for k in _OF_A_SERVER if getattr(self, k) != _default_of(k)]:
            raise ValueError(f"`{stray[0]}` belongs to a backend with a `url`. Remove it")

    def _vet_server(self) -> None:
        if self.model is None:
            raise ValueError("needs a `model`. Give its exact id")
        if self.probabilistic:
            raise ValueError(
                "`probabilistic` belongs to your own code. For a model, use `logprobs`"
            )
        if self.logprobs and not self.wire.startswith("openai"):
            raise ValueError(f"the {self.wire} wire has no log-probabilities. Remove `logprobs`")
        refuse_own_params(self.params)

    @property
    def endpoint(self) -> Endpoint | None:
        keys = {key: getattr(self, key) for key in Endpoint.__struct_fields__}
        return Endpoint(**keys) if self.url else None

    @property
    def secret_names(self) -> list[str]:
        return [*filter(None, [self.api_key_env]), *self.headers_env.values()]

    @property
    def label(self) -> str:
        """What it is, without the parts of an address that may hold a secret."""
        if self.url is None:
            return self.python or " ".join(map(str, self.command or ()))
        address = re.sub(r"(?<=//)[^/]*@|[?#].*", "", self.url).rstrip("/")
        return f"{self.wire}{' logprobs' if self.logprobs else ''} at {address}"


def _default_of(key: str) -> object:
    return getattr(Backend(url="http://host", model="model"), key)


class Criterion(Strict, frozen=True):
    """A line of a rubric: a yes/no question, or one with `levels` from worst to best."""

    name: Text
    question: Text
    weight: Quantity = 1.0
    passes: Literal["yes", "no"] | bool | None = None
    levels: Annotated[list[Text], Meta(min_length=2, max_length=10)] | None = None

    def __post_init__(self) -> None:
        _vet_name(self.name)
        if self.name == "rationale":
            raise ValueError("`rationale` is a key of the judge's reply. Choose another name")
        if self.levels and self.passes is not None:
            raise ValueError("`levels` go from worst to best, so `passes` has no use. Remove it")


class JudgeSpec(Strict, frozen=True, kw_only=True):
    """A judge: a yes/no `question`, one with `choices`, or a `rubric` with a `pass_line`."""

    id: Text | None = None
    version: Text | int | None = None
    description: str | None = None
    sees: Annotated[tuple[Part, ...], Meta(min_length=1)] = ("input", "output")
    may_be_empty: tuple[Part, ...] = ()
    guidance: str = ""
    question: Text | None = None
    choices: Annotated[dict[str, str], Meta(min_length=2, max_length=50)] | None = None
    passes: Text | bool | Annotated[list[Text], Meta(min_length=1)] | None = None
    rubric: Annotated[list[Criterion], Meta(min_length=1, max_length=50)] | None = None
    pass_line: Annotated[float, Meta(gt=0, le=1)] | None = None
    min_tpr: Share = 0.75
    min_tnr: Share = 0.75
    backend: Backend | None = None

    def __post_init__(self) -> None:
        if (self.question is None) == (self.rubric is None):
            raise ValueError("needs exactly one of question, rubric")
        if self.id is not None:
            _vet_name(self.id)
        if self.rubric:
            self._vet_rubric([criterion.name for criterion in self.rubric])
        else:
            self._vet_question(list(self.choices or YES_NO))

    def _vet_rubric(self, names: list[str]) -> None:
        if self.choices or self.passes is not None:
            raise ValueError("`choices` and `passes` belong to a `question`, not to a `rubric`")
        if self.pass_line is None:
            raise ValueError("needs a `pass_line`: the share of the weight that passes, as in 0.8")
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two criteria are named `{repeated[0]}`. Rename one")

    def _vet_question(self, options: list[str]) -> None:
        if self.choices and self.passes is None:
            raise ValueError("needs `passes`: the choices that pass")
        for option in options:
            _vet_name(option)
        for option in (passing := passing_options(self.passes)):
            if option not in options:
                raise ValueError(f"`passes` cannot be `{option}`. {suggest(option, options)}")
        if set(passing) == set(options):
            raise ValueError("every answer `passes`, so the judge could never fail. Remove one")


def passing_options(passes: str | bool | list[str] | None) -> list[str]:
    if passes is None or isinstance(passes, bool):
        return ["no" if passes is False else "yes"]
    return listed(passes)


def _vet_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ValueError(f"`{name}` is no name. Use up to 80 letters, digits, spaces, `.` or `-`")
