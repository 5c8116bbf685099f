"""The check that an output fits a JSON Schema. A schema that would go unenforced is refused."""

import re
from collections.abc import Awaitable
from datetime import datetime
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from msgspec import DecodeError
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, brief, limited
from shiphold.checks.matching import place
from shiphold.checks.output import PartTester
from shiphold.errors import InputError
from shiphold.formats.documents import read_document
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import Check
from shiphold.wording import nearest, suggest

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


class JsonSchema(PartTester):
    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(spec, context)
        schema = self._read(context) if isinstance(self.setting, str) else self.setting
        self._validator = _validator_of(schema)
        self._parses_text = not (self.path or _describes_text(schema))

    def _read(self, context: Context) -> Any:
        self.files = [context.workspace.folder / self.setting]
        try:
            return read_document(self.files[0])
        except InputError as error:
            raise ValueError(f"the JSON Schema cannot be read: {error}") from None

    def test_part(self, part: Any, watchdog: Watchdog) -> Finding | Awaitable[Finding]:
        # Prose must not be validated as a string: it would satisfy `required` and `properties`.
        try:
            is_text = self._parses_text and isinstance(part, str)
            value = values.decode_sent(part) if is_text else part
        except DecodeError:
            return self.fault("to be JSON", part)
        return limited(lambda: self._validate(value), watchdog, self.timeout)

    def _validate(self, value: Any) -> Finding:
        if (error := next(self._validator.iter_errors(value), None)) is None:
            return None
        where = place((*self.steps, *map(str, error.absolute_path)))
        rule = brief({error.validator: error.validator_value} if error.validator else False)
        return Fault(f"expected {where}to satisfy {rule}, got {values.show(error.instance)}")


def _describes_text(schema: dict[str, Any]) -> bool:
    choices = [schema.get("const"), *schema.get("enum", ())]
    return "string" in schema.get("type", ()) or any(isinstance(one, str) for one in choices)


def _validator_of(schema: Any) -> Validator:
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
        if close := nearest(word, keywords, 0.75):
            raise ValueError(f"JSON Schema would ignore `{word}`. Did you mean `{close}`?")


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
