"""The check that an output fits a JSON Schema."""

from collections.abc import Awaitable
from typing import Any

from msgspec import DecodeError

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, brief, limited
from shiphold.checks.matching import place
from shiphold.checks.output import PartTester
from shiphold.errors import InputError
from shiphold.formats.documents import read_document
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import Check


class JsonSchema(PartTester):
    def __init__(self, spec: Check, context: Context) -> None:
        from shiphold.checks.schema_validator import validator_of

        super().__init__(spec, context)
        schema = self._read(context) if isinstance(self.setting, str) else self.setting
        self._validator = validator_of(schema)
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
            value = values.decode(part) if self._parses_text and isinstance(part, str) else part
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
