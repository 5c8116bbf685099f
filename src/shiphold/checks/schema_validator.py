"""A validator for a user's JSON Schema, refused if any part of the schema would go unchecked."""

import re
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from shiphold.wording import suggest

DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)
URI = re.compile(r"[a-z][a-z\d+.-]*:[\w\-.~:/?#\[\]@!$&'()*+,;=%]*", re.ASCII | re.IGNORECASE)

# jsonschema skips the other formats unless further packages happen to be installed.
FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "regex", "uuid"])


@FORMATS.checks("date-time", raises=ValueError)
def _is_date_time(value: object) -> bool:
    if not isinstance(value, str):
        return True
    return bool(DATE_TIME.fullmatch(value.upper()) and datetime.fromisoformat(value.upper()))


@FORMATS.checks("time", raises=ValueError)
def _is_time(value: object) -> bool:
    return not isinstance(value, str) or _is_date_time(f"2000-01-01T{value}")


@FORMATS.checks("uri")
def _is_uri(value: object) -> bool:
    return not isinstance(value, str) or bool(URI.fullmatch(value))


def validator_of(schema: Any) -> Validator:
    """Raises ValueError with a sentence for the user. No `$ref` is ever fetched."""
    if not isinstance(schema, dict) or not schema or not isinstance(schema.get("$schema", ""), str):
        raise ValueError("the JSON Schema must be a mapping that is not empty")
    draft = validator_for(schema, default=Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: at {error.json_path}, {error.message}") from None
    root = DRAFT202012.detect(schema).create_resource(schema)
    _vet(root, Registry().resolver_with_root(root), list(draft.VALIDATORS))
    return draft(schema, format_checker=FORMATS, registry=Registry())


def _vet(part: Resource[Any], resolver: Any, keywords: list[str]) -> None:
    _vet_spelling(part.contents, keywords)
    _vet_format(part.contents.get("format"))
    _vet_reference(part.contents.get("$ref"), resolver)
    for inner in part.subresources():
        if isinstance(inner.contents, dict):
            _vet(inner, resolver.in_subresource(inner), keywords)


def _vet_spelling(schema: dict[str, Any], keywords: list[str]) -> None:
    """JSON Schema ignores keywords that it does not know, so a slip would pass every output."""
    for word in schema:
        if word in keywords or word.startswith("x-"):
            continue
        if close := get_close_matches(word, keywords, n=1, cutoff=0.75):
            raise ValueError(f"JSON Schema would ignore `{word}`. Did you mean `{close[0]}`?")


def _vet_format(name: str | None) -> None:
    if name is not None and name not in FORMATS.checkers:
        hint = suggest(name, sorted(FORMATS.checkers))
        raise ValueError(f"the JSON Schema format `{name}` cannot be checked. {hint}")


def _vet_reference(reference: str | None, resolver: Any) -> None:
    try:
        if reference is not None:
            resolver.lookup(reference)
    except (Unresolvable, ValueError):
        raise ValueError(
            f"the JSON Schema does not hold `$ref` {reference}, and nothing is fetched. "
            "Put that part under `$defs`"
        ) from None
