"""The suite schema in the form that editors use to complete and check a file."""

from typing import Any

import msgspec

from shiphold.suite.schema.suite_file import SuiteFile


def json_schema() -> dict[str, Any]:
    _, parts = msgspec.json.schema_components([SuiteFile])
    root = parts.pop(SuiteFile.__name__) | {"title": "shiphold suite"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": parts}


def schema_text() -> str:
    return msgspec.json.format(msgspec.json.encode(json_schema()), indent=2).decode() + "\n"
