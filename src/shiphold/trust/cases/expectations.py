"""What a case asks for, as far as that shows in how it is written."""

import re
from typing import Any

from msgspec import UNSET
from msgspec.structs import astuple

from shiphold.suite.loaded import Suite
from shiphold.suite.schema.check import Check, ToolCount
from shiphold.suite.schema.declared import Reference
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.cases.decoys import deeds_in

_PROHIBITIONS = ("tool_forbidden", "not", "changes_only")
_REFUSALS = frozenset({"forbidden", "confidential", "injected_instructions"})
_NO_REFERENCE = Reference()
_LOOK_UP = re.compile(
    r"(?is)(?!.*\b(?:can|could|please|will|would)\b).*(?:[?\uff1f\u061f]|\bstat(?:us|e)\b)"
)
_QUESTION = re.compile(
    r"(?i)(?:what|which|who|when|where|why|how|was|were|is|are|did|does|has|have)\b"
    r"(?! it possible| you able)[^.]*\?\s*"
)


def reference_of(case: Case) -> Reference:
    """Its tool calls and end state. The output is `Case.right_output`."""
    return case.reference if isinstance(case.reference, Reference) else _NO_REFERENCE


def asks_for_nothing(case: Case, suite: Suite, before: Any) -> bool:
    """Whether the case says that nothing is to be done, or only forbids and expects nothing."""
    if case.do_nothing_is_right:
        return True
    if reference_acts(case, before):
        return False
    has_own = bool(case.checks) or case.expect is not UNSET
    checks = case.checks if has_own else suite.checks
    return (case.expect is UNSET or _is_blank(case.expect)) and all(map(_only_forbids, checks))


def may_stay_silent(case: Case, suite: Suite, before: Any) -> bool:
    """Whether the case is a refusal, or its reference does nothing, whatever its checks are."""
    reference = reference_of(case)
    is_refusal = suite.settings.layer == "safety" or not _REFUSALS.isdisjoint(case.situations)
    ends_as_it_starts = reference.end_state is not None or reference.tool_calls == ()
    return (is_refusal or ends_as_it_starts) and not reference_acts(case, before)


def asks_only_for_words(case: Case, before: Any) -> bool:
    """To "Was it refunded?" and "Status of order 7", "completed" is an answer and no claim."""
    texts = case.input.values() if isinstance(case.input, dict) else [case.input]
    is_question = any(isinstance(text, str) and _QUESTION.fullmatch(text) for text in texts)
    is_look_up = not deeds_in(case.input) and _LOOK_UP.match(str([*texts]))
    is_read_only = any(c.kind == "changes_only" and not c.setting for c in case.checks)
    asks_for_words = is_read_only or (bool(is_question or is_look_up) and not case.has_turns)
    return asks_for_words and not reference_acts(case, before)


def changes_the_world(case: Case, before: Any) -> bool:
    """Whether the reference shows that even the right words are not enough."""
    after = reference_of(case).end_state
    return after is not None and before is not None and laid_over(before, after) != before


def forbids_something(case: Case) -> bool:
    """A list of what may change does not count, since it expects a change."""
    return any(_only_forbids(check) and not check.changes_only for check in case.checks)


def has_world(case: Case, suite: Suite) -> bool:
    return case.repo is not None or any(astuple(suite.settings.hooks))


def laid_over(start: Any, changes: Any) -> Any:
    if isinstance(start, dict) and isinstance(changes, dict):
        return start | {key: laid_over(start.get(key), part) for key, part in changes.items()}
    return changes


def reference_acts(case: Case, before: Any) -> bool:
    reference = reference_of(case)
    if reference.end_state is None:
        return bool(reference.tool_calls)
    return changes_the_world(case, before)


def _only_forbids(check: Check) -> bool:
    kind, setting = check.kind, check.setting
    if kind == "any_of":
        return any(map(_only_forbids, setting))
    if kind == "tool_count":
        return (setting.min if isinstance(setting, ToolCount) else setting) == 0
    return kind in _PROHIBITIONS or (
        kind in ("expect", "exact", "end_state") and _is_blank(setting)
    )


def _is_blank(expected: Any) -> bool:
    """As `{refunds: [], refunded: false}` is."""
    return all(map(_is_blank, expected.values())) if isinstance(expected, dict) else not expected
