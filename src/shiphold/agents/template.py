"""Fills `{{input.question}}` and its like from a request."""

import re
from functools import cache
from typing import Any

import msgspec

from shiphold import values
from shiphold.exchange import Request
from shiphold.wording import suggest

_PLACEHOLDER = re.compile(r'\{\{\s*([^{}"\s](?:[^{}"]*[^{}"\s])?)\s*\}\}')


def fill(template: Any, request: Request, *, vetting: bool = False) -> Any:
    """A copy of a JSON value with its strings filled. A lone placeholder keeps its value's type.

    Raises ValueError for a placeholder that cannot be filled. When `vetting`, those under `state`
    are let through, because the `seed` hook has not built it yet.
    """
    if isinstance(template, dict):
        return {key: fill(item, request, vetting=vetting) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, request, vetting=vetting) for item in template]
    if not isinstance(template, str):
        return template
    match _split(template):
        case ["", path, ""]:
            return _look_up(path, request, vetting)
    return fill_text(template, request, vetting=vetting)


def fill_text(template: str, request: Request, *, vetting: bool = False) -> str:
    """The text with its placeholders filled. What is filled in is never searched for more."""
    pieces = list(_split(template))
    for index in range(1, len(pieces), 2):
        value = _look_up(pieces[index], request, vetting)
        if value is None:
            raise _unfilled(pieces[index], "it is null. Give it a value")
        pieces[index] = values.as_text(value)
    return "".join(pieces)


def fields_used(template: Any) -> set[str]:
    """The fields of a request that the template's placeholders read."""
    return {path.partition(".")[0] for path in _PLACEHOLDER.findall(values.show(template))}


@cache
def _split(template: str) -> tuple[str, ...]:
    """Literal text at even positions, and the paths of placeholders at odd ones."""
    return tuple(_PLACEHOLDER.split(template))


def _look_up(path: str, request: Request, vetting: bool) -> Any:
    field = path.partition(".")[0]
    if field not in Request.__struct_fields__:
        known = suggest(field, Request.__struct_fields__)
        raise _unfilled(path, f"a request has no `{field}`. {known}")
    if vetting and field == "state":
        return ""
    value = msgspec.to_builtins(list(request.history)) if field == "history" else request[field]
    try:
        return values.pick({field: value}, path)
    except LookupError:
        raise _unfilled(path, _what_is_there({field: value}, path)) from None


def _what_is_there(fields: dict[str, Any], path: str) -> str:
    parent, _, step = path.rpartition(".")
    try:
        holder = values.pick(fields, parent)
    except LookupError:
        return _what_is_there(fields, parent)
    hint = f". {suggest(step, holder)}" if isinstance(holder, dict) and holder else ""
    return f"`{parent}` has no `{step}`{hint}"


def _unfilled(path: str, cause: str) -> ValueError:
    return ValueError(f"`{{{{{path}}}}}` cannot be filled: {cause}")
