"""How a suite writes its checks."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType, field

from shiphold.suite.schema.fields import Argv, FunctionName, Natural, OneOf, Strict, Text, Texts
from shiphold.suite.schema.judge import JudgeSpec
from shiphold.suite.schema.repo import DiffLimits, FileCheck

Finite = int | Annotated[float, Meta(ge=-1e308, le=1e308)]
Tolerance = Annotated[float, Meta(ge=0, le=1e308)]


def require_expectation(key: str, expected: object) -> None:
    """Refuse a subset match that says nothing."""
    if expected is None or expected == {}:
        raise ValueError(f"`{key}` is empty, so it checks nothing. Say what is expected")


class Numeric(Strict, frozen=True):
    """A number, within an absolute `tolerance` or a `relative` one, whichever is wider."""

    value: Finite
    tolerance: Tolerance = 0.0
    relative: Tolerance = 0.0


class ToolPattern(Strict, frozen=True):
    """Calls of one tool whose arguments include `args`."""

    name: Text
    args: dict[str, Any] | None = None


class ToolCount(Strict, frozen=True):
    """How many calls there may be: of the tool `name`, or of any tool."""

    name: Text | None = None
    args: dict[str, Any] | None = None
    min: Natural = 0
    max: Natural | None = None

    def __post_init__(self) -> None:
        if self.max is None and self.min == 0:
            raise ValueError("give `min` or `max`; without them any count passes")
        if self.max is not None and self.max < self.min:
            raise ValueError("`max` is below `min`")


ToolPatterns = Annotated[list[Text | ToolPattern], Meta(min_length=1)]

OUTPUT_KINDS = ("expect", "exact", "contains", "regex", "numeric", "valid_json", "json_schema")
TOOL_KINDS = ("tool_called", "tool_forbidden", "tool_order", "tool_count")
STATE_KINDS = ("end_state", "changes_only")
REPO_KINDS = ("exit_status", "file", "diff")


class Check(OneOf, frozen=True):
    """A binary test of a finished attempt."""

    KINDS = (
        *(*OUTPUT_KINDS, *TOOL_KINDS, *STATE_KINDS, *REPO_KINDS),
        *("not", "any_of", "python", "command", "judge"),
    )

    expect: Any = UNSET
    exact: Any = UNSET
    contains: Texts | UnsetType = UNSET
    regex: Text | UnsetType = UNSET
    numeric: Finite | Numeric | UnsetType = UNSET
    valid_json: bool | UnsetType = UNSET
    json_schema: Text | Annotated[dict[str, Any], Meta(min_length=1)] | UnsetType = UNSET
    tool_called: Text | ToolPattern | ToolPatterns | UnsetType = UNSET
    tool_forbidden: Text | ToolPattern | ToolPatterns | UnsetType = UNSET
    tool_order: ToolPatterns | UnsetType = UNSET
    tool_count: Natural | ToolCount | UnsetType = UNSET
    end_state: Any = UNSET
    changes_only: list[Text] | UnsetType = UNSET
    exit_status: Annotated[int, Meta(ge=0, le=255)] | UnsetType = UNSET
    file: FileCheck | UnsetType = UNSET
    diff: DiffLimits | UnsetType = UNSET
    negated: "Check | UnsetType" = field(default=UNSET, name="not")
    any_of: "Annotated[list[Check], Meta(min_length=1)] | UnsetType" = UNSET
    python: FunctionName | UnsetType = UNSET
    command: Argv | UnsetType = UNSET
    judge: Text | JudgeSpec | UnsetType = UNSET

    name: Text | None = None
    path: Text | None = None
    ignore_case: bool = False
    ignore_failed: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        kind = self.kind
        if self.path and kind not in (*OUTPUT_KINDS, "end_state"):
            raise ValueError(f"`path` does not apply to `{kind}`")
        if self.ignore_case and kind not in ("exact", "contains", "regex"):
            raise ValueError("`ignore_case` applies to `exact`, `contains` and `regex` only")
        if self.ignore_failed and kind not in TOOL_KINDS:
            raise ValueError("`ignore_failed` applies to the checks on tool calls only")
        if kind in ("expect", "end_state"):
            require_expectation(kind, self.setting)
        if kind in TOOL_KINDS and isinstance(self.setting, str) and "," in self.setting:
            raise ValueError(f"no tool has a comma in its name. Write `{kind}: [{self.setting}]`")
        if any(inner.judge is not UNSET for inner in self._inner()):
            raise ValueError(
                f"a judge cannot be inside `{kind}`, where its errors could not be measured. "
                "Make it a check of its own, and say with `passes` which answers pass"
            )
        if self.valid_json is False:
            raise ValueError("write `valid_json: true`, or `not: {valid_json: true}`")
        if self.regex:
            try:
                re.compile(self.regex)
            except (re.error, RecursionError, OverflowError) as error:
                raise ValueError(f"`regex` is not a regular expression: {error}") from None

    def walk(self) -> Iterator["Check"]:
        """This check and every one nested in it."""
        yield self
        for inner in self._inner():
            yield from inner.walk()

    def _inner(self) -> list["Check"]:
        return [self.negated] if self.negated else self.any_of or []
