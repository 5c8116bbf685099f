"""What a parser returned, made into plain JSON values."""

from typing import Any

from shiphold import values

MAX_DEPTH = 100
TOO_DEEP = f"values are nested more than {MAX_DEPTH} levels deep. Flatten them"

Steps = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""


class Flaw(Exception):
    """Something is wrong with the value at `steps`."""

    def __init__(self, message: str, steps: Steps = ()) -> None:
        super().__init__(message)
        self.steps = steps


def make_plain(value: Any, is_yaml: bool, depth: int = 1) -> None:
    """Apply merge keys and make all keys text, in place. Raise Flaw for what JSON cannot hold."""
    kind = type(value)
    if kind is dict or kind is list:
        if depth > MAX_DEPTH:
            raise Flaw(TOO_DEEP)
        for step, part in value.items() if kind is dict else enumerate(value):
            if type(part) is not str:
                try:
                    make_plain(part, is_yaml, depth + 1)
                except Flaw as flaw:
                    flaw.steps = (step, *flaw.steps)
                    raise
        if is_yaml and kind is dict and ("<<" in value or {*map(type, value)} != {str}):
            _rewrite_keys(value)
    elif kind is set:
        raise Flaw("JSON has no sets. Write a list")
    elif kind in (int, float) and not -1e308 < value < 1e308:
        raise Flaw("JSON cannot hold this number. Put it in quotes if it is text")


def _rewrite_keys(mapping: dict[Any, Any]) -> None:
    inherited = _inherited(mapping.pop("<<", []))
    own: dict[str, Any] = {}
    for key, part in mapping.items():
        if (name := _key_text(key)) in own:
            raise Flaw(f"the key `{name}` is given twice. Remove one", (name,))
        own[name] = part
    mapping.clear()
    mapping.update(inherited | own)


def _inherited(merged: Any) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    for parent in merged if isinstance(merged, list) else [merged]:
        if not isinstance(parent, dict):
            raise Flaw("`<<` takes a mapping or a list of them, as in `<<: *defaults`", ("<<",))
        inherited |= {key: part for key, part in parent.items() if key not in inherited}
    return inherited


def _key_text(key: object) -> str:
    if isinstance(key, frozenset | tuple):
        raise Flaw('YAML reads this as a mapping inside a key. Put it in quotes, as in "{{name}}"')
    make_plain(key, is_yaml=True)
    return values.as_text(key)
