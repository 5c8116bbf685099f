"""What a judge is shown of a trial, which is also what a label carries."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.suite.judges import PLACEHOLDER, Judge

Shown = Mapping[str, Any]
"""The parts that a judge sees, by name."""

_FIXES = {
    "reference": "Give the case a `reference`",
    "tool_calls": "Have the agent report its `tool_calls`",
    "state_change": "Give the suite an `observe` hook",
    "diff": "Have the `observe` hook return one, under the key `diff`",
}
_WRITTEN_BY_THE_USER = ("input", "reference")


class Parts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Plain JSON values. None is a part that the trial does not have."""

    input: Any = None
    """With follow-ups, the turns up to the last input."""
    output: Any = None
    reference: Any = None
    tool_calls: Any = None
    state_change: Any = None
    diff: Any = None

    def seen_by(self, judge: Judge) -> "Parts":
        """Without the parts that this judge is not shown."""
        return Parts(**{name: getattr(self, name) for name in map(part_of, judge.sees)})


def part_of(path: str) -> str:
    return path.partition(".")[0]


def shown_to(judge: Judge, parts: Parts, paths: Iterable[str] | None = None) -> dict[str, Any]:
    """What the judge sees, by name. Raises ValueError for what is missing, empty or unfilled."""
    return {path: _look_up(path, parts, judge) for path in (judge.sees if paths is None else paths)}


def _look_up(path: str, parts: Parts, judge: Judge) -> Any:
    part, needs = part_of(path), f"the judge `{judge.id}` looks at `{path}`"
    try:
        value = values.pick({part: values.copy(getattr(parts, part))}, path)
    except LookupError:
        value = None
    if value is None:
        fix = _FIXES.get(path, "Supply it, or take it out of the judge")
        raise ValueError(f"{needs}, and there is none. {fix}")
    if _is_empty(value) and part not in judge.may_be_empty:
        raise ValueError(f"{needs}, which is empty. If it may be, add `may_be_empty: [{part}]`")
    if part in _WRITTEN_BY_THE_USER and PLACEHOLDER.fullmatch(values.as_text(value).strip()):
        raise ValueError(f"{needs}, which is the unfilled placeholder {value}. Fill it in")
    return value


def _is_empty(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in ([], {})
