"""Plain values made into the schema's types, with any mistake put in plain words."""

import re
from functools import reduce
from operator import getitem
from typing import Any, TypeVar

import msgspec

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.documents import Document
from shiphold.formats.tree import Steps
from shiphold.suite.schema.fields import PATTERN_HINTS
from shiphold.wording import clip, suggest

T = TypeVar("T")

_TYPE_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a mapping",
}
_BOUND_WORDS = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}
_PLACE = re.compile(r" - at (`key` in )?`\$([\w.\[\]]*)`$")


def convert(document: Document, kind: type[T]) -> T:
    """The document as a `kind`."""
    try:
        return msgspec.convert(document.value, kind)
    except msgspec.ValidationError as error:
        raise _translate(str(error), document, kind) from None


def _translate(message: str, document: Document, kind: type) -> InputError:
    place = _PLACE.search(message)
    problem, path = (message[: place.start()], place[2]) if place else (message, "")
    at = _steps(path, message, document.value, kind)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        where = f" in {_name(at)}" if any(isinstance(step, str) for step in at) else ""
        key = clip(unknown[1], 60)
        message = f"unknown key `{key}`{where}. {_advice_on_key(key, kind, at)}"
        return document.refuse(message, *at, unknown[1])
    value = document.part(at)
    if place and place[1]:
        return _bad_key(document, at, _choices(kind, at))
    if problem.startswith("Invalid enum value"):
        advice = suggest(str(value), _choices(kind, at))
        return document.refuse(f"{_name(at)} cannot be {_show(value)}. {advice}", *at)
    return document.refuse(_explain(problem, _name(at), value), *at)


def _advice_on_key(key: str, kind: type, at: Steps) -> str:
    if key in _choices(kind, (*at, "gate")):
        return "It belongs under `gate:`."
    return suggest(key, _choices(kind, at))


def _steps(path: str, message: str, whole: Any, kind: type) -> Steps:
    """msgspec writes `[...]` for a key of the user's own, so each is tried alone."""
    steps: Steps = ()
    for step in re.findall(r"\w+|\[\.\.\.\]", path):
        if step == "[...]":
            alone = ((key, _only(whole, steps, key)) for key in reduce(getitem, steps, whole))
            steps += (next(key for key, rest in alone if _complaint(rest, kind) == message),)
        else:
            steps += (int(step) if step.isdecimal() else step,)
    return steps


def _only(value: Any, steps: Steps, key: str) -> Any:
    """The value with just this key left in the mapping at `steps`."""
    if not steps:
        return {key: value[key]}
    pruned = value.copy()
    pruned[steps[0]] = _only(value[steps[0]], steps[1:], key)
    return pruned


def _complaint(value: Any, kind: type) -> str | None:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _bad_key(document: Document, at: Steps, allowed: list[str]) -> InputError:
    key = next(key for key in document.part(at) if not key or (allowed and key not in allowed))
    advice = suggest(key, allowed) if allowed else "Give it a name."
    return document.refuse(f"{_name(at)} cannot have the key `{key}`. {advice}", *at, key)


def _name(steps: Steps) -> str:
    """What to call the value. The line says which list item is meant."""
    if keys := ".".join(step for step in steps if isinstance(step, str)):
        return f"`{keys}`" if isinstance(steps[-1], str) else f"this item of `{keys}`"
    return "this case" if steps else "the document"


def _explain(problem: str, name: str, value: Any) -> str:
    if missing := re.fullmatch(r"Object missing required field (`.*`)", problem):
        return f"{name} has no {missing[1]}. Add one"
    if not problem.startswith("Expected `"):
        return f"{name} {problem}" if problem.startswith("needs") else f"in {name}, {problem}"
    if value is None or "of length >= 1" in problem:
        return f"{name} is empty. Give it a value, or remove it"
    # A value that misses a pattern may be a key pasted in by mistake, so it is not repeated.
    found = "" if "matching regex" in problem else f", not {_show(value)}"
    return f"{name} must be {_requirement(problem)}{found}{_fix(problem, value)}"


def _requirement(problem: str) -> str:
    if "of length >= 1" in problem:
        return "filled in"
    if "matching regex" in problem:
        return next(hint for pattern, hint in PATTERN_HINTS.items() if repr(pattern) in problem)
    if bound := re.search(r"` ([<>]=?) (\S+)$", problem):
        return f"{_BOUND_WORDS[bound[1]]} {float(bound[2]):,.10g}"
    return " or ".join(_TYPE_WORDS[name] for name in _types(problem) if name in _TYPE_WORDS)


def _types(problem: str) -> list[str]:
    return problem.split("`")[1].split(" | ") if ", got " in problem else []


def _fix(problem: str, value: Any) -> str:
    wanted = _types(problem)
    if "str" in wanted and isinstance(value, int | float):
        return ". Put it in quotes"
    if "array" in wanted and "str" not in wanted:
        if isinstance(value, str) and " " in value.strip():
            return ". Write it as a list, with commas between the items, as in [python, agent.py]"
        return f". Write it as [{_show(value)}]"
    if isinstance(value, str) and re.fullmatch(r"[\d.]+ *%", value) and "float" in wanted:
        return ". Write a share, such as 0.85 for 85%"
    if isinstance(value, str) and re.fullmatch(r"[\d.]+|true|false", value) and wanted:
        return ". Remove the quotes"
    return ""


def _show(value: Any) -> str:
    return clip(values.show(value), 60)


def _choices(kind: type, steps: Steps) -> list[str]:
    """The keys, or the fixed values, that the schema allows at `steps`."""
    from msgspec.inspect import type_info

    nodes = _members(type_info(kind))
    for step in steps:
        nodes = [member for node in nodes for member in _inside(node, step)]
    nodes += [node.key_type for node in nodes if hasattr(node, "key_type")]
    keys = [field.encode_name for node in nodes for field in getattr(node, "fields", ())]
    return keys + [
        choice if isinstance(choice, str) else values.show(choice)
        for node in nodes
        for choice in getattr(node, "values", ())
    ]


def _inside(node: Any, step: str | int) -> list[Any]:
    if isinstance(step, int):
        return _members(getattr(node, "item_type", None))
    if hasattr(node, "value_type"):
        return _members(node.value_type)
    fields = {field.encode_name: field.type for field in getattr(node, "fields", ())}
    return _members(fields.get(step))


def _members(node: Any) -> list[Any]:
    return list(getattr(node, "types", [node]))
