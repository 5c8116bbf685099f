"""The base class and the field types that all parts of the suite schema share."""

from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar

from msgspec import UNSET, Meta, Struct

T = TypeVar("T")

_FUNCTION_NAME = r"^[\w.]+:[\w.]+$"
_URL = r"^https?://[^/\s]"
_VARIABLE_NAME = r"^[A-Za-z_][A-Za-z0-9_]*$"
_DAY = r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$"
CONDITION = r"^\s*([^<>=\s][^<>=]*?)\s*(<=?|>=?)\s*(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*$"
PATTERN_HINTS = {
    CONDITION: "a metric, one of < <= > >=, and a number, such as `rmse < 5`",
    _DAY: "a date written as year-month-day, such as 2026-03-31",
    _FUNCTION_NAME: "written as `module:function`, such as `agent:run` for `run` in agent.py",
    _URL: "an address that starts with http:// or https://",
    _VARIABLE_NAME: "the name of an environment variable, such as `MY_API_KEY`, not its value",
}

Text = Annotated[str, Meta(min_length=1)]
Texts = Text | Annotated[list[Text], Meta(min_length=1)]
Argv = Annotated[list[str | int | float], Meta(min_length=1)]
FunctionName = Annotated[str, Meta(pattern=_FUNCTION_NAME, description="module:function")]
Url = Annotated[str, Meta(pattern=_URL)]
VariableName = Annotated[str, Meta(pattern=_VARIABLE_NAME)]
Day = Annotated[str, Meta(pattern=_DAY)]
Share = Annotated[float, Meta(ge=0, le=1)]
Natural = Annotated[int, Meta(ge=0, le=10**9)]
Positive = Annotated[int, Meta(ge=1, le=10**9)]
Quantity = Annotated[float, Meta(gt=0, le=1e9)]


def listed(items: T | list[T] | None) -> list[T]:
    """The value of a key that takes one item or a list of them."""
    return items if isinstance(items, list) else [] if items is None else [items]


class Strict(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A part of a suite. A key that it does not know is an error."""


class OneOf(Strict, frozen=True):
    """A mapping whose kind is told by which one of `KINDS` it has as a key."""

    KINDS: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        given = [kind for kind, name in self._fields().items() if getattr(self, name) is not UNSET]
        if len(given) != 1:
            found = " and ".join(f"`{kind}`" for kind in given) or "none"
            raise ValueError(f"needs exactly one of {', '.join(self.KINDS)}, and has {found}")

    @classmethod
    @cache
    def _fields(cls) -> dict[str, str]:
        """The field of each kind. They differ where the key is a Python keyword."""
        names = dict(zip(cls.__struct_encode_fields__, cls.__struct_fields__, strict=True))
        return {kind: names[kind] for kind in cls.KINDS}

    @property
    def kind(self) -> str:
        return next(k for k, name in self._fields().items() if getattr(self, name) is not UNSET)

    @property
    def setting(self) -> Any:
        """The value under the key that names the kind."""
        return getattr(self, self._fields()[self.kind])
