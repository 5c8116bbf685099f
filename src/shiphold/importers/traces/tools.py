"""Definitions of tools: inside a request, or in a file of their own."""

from typing import Any

from shiphold.importers.traces.scalars import Json, first, mapping, sequence, text
from shiphold.records.traffic.trace import ToolDefinition

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


def is_definition(record: Json) -> bool:
    tool = mapping(record.get("function")) or record
    is_small = tool.keys() <= {"name", "description", "type", "strict", "title", *_SCHEMA_KEYS}
    return (
        "name" in tool and is_small and ("function" in record or bool(tool.keys() & _SCHEMA_KEYS))
    )


def definitions_in(listed: Any) -> tuple[ToolDefinition, ...]:
    tools = (mapping(entry.get("function")) or entry for entry in map(mapping, sequence(listed)))
    return tuple(
        ToolDefinition(
            name, text(tool.get("description")) or "", mapping(first(tool, *_SCHEMA_KEYS)) or None
        )
        for tool in tools
        if (name := text(tool.get("name")))
    )
