"""Which column of a row holds which field of a trace."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from shiphold import values
from shiphold.formats.table import column_name
from shiphold.importers.traces.scalars import Json, unpacked

FIELDS = {
    "id": ("trace_id", "request_id"),
    "session": ("session_id", "conversation_id", "thread_id"),
    "task": ("task_id",),
    "category": ("intent",),
    "started": ("timestamp", "start_time", "started_at", "created_at", "created"),
    "ended": ("end_time", "ended_at"),
    "latency_ms": ("duration_ms",),
    "latency_s": ("duration_s", "latency_seconds"),
    "first_reply_ms": ("ttft_ms",),
    "system": ("system_prompt", "instructions"),
    "messages": ("conversation",),
    "input": ("request", "prompt", "question"),
    "output": ("response", "completion", "answer"),
    "tool_calls": (),
    "tools": (),
    "model": (),
    "usage": (),
    "tokens_prompt": ("prompt_tokens", "input_tokens"),
    "tokens_input": (),
    "tokens_cached": ("cached_tokens",),
    "tokens_output": ("completion_tokens", "output_tokens"),
    "cost_usd": (),
    "error": (),
    "expected": ("expected_output", "reference"),
    "expected_calls": ("expected_actions", "expected_tool_calls"),
    "score": ("reward",),
    "version": (),
    "release": (),
    "metadata": (),
}
"""Each field, and the columns that hold it without a map, besides the one of its own name."""

COLUMNS = frozenset(name for field, others in FIELDS.items() for name in (field, *others))


class Columns:
    def __init__(self, mapped: Mapping[str, str]) -> None:
        self._mapped = mapped
        self._homes = lru_cache(maxsize=256)(self._find_homes)

    def _find_homes(self, keys: tuple[str, ...]) -> dict[str, tuple[str, str]]:
        """For each field that these keys give: its key, and the path inside that key's value."""
        spelt = {_plain(key): key for key in keys} | {key: key for key in keys}
        taken = {
            field: home for field, name in self._mapped.items() if (home := _home(name, spelt))
        }
        free = {name: key for name, key in spelt.items() if (key, "") not in taken.values()}
        return taken | {
            field: home
            for field, others in FIELDS.items()
            if field not in self._mapped and (home := _first_home((field, *others), free))
        }

    def read(self, row: Json) -> tuple[Json, Json]:
        """The fields that the row has, with None for an empty one, and its other columns."""
        homes = self._homes(tuple(row))
        found = {}
        for field, (key, path) in homes.items():
            try:
                value = values.pick(unpacked(row[key]), path) if path else row[key]
            except LookupError:
                continue
            found[field] = None if value == "" else value
        used = {key for key, path in homes.values() if not path}
        return found, {key: value for key, value in row.items() if key not in used}


def _plain(name: str) -> str:
    """`Session ID`, `session_id` and `sessionId` are one name."""
    return column_name(name).replace("_", "")


def _home(name: str, spelt: Mapping[str, str]) -> tuple[str, str] | None:
    head, _, path = name.partition(".")
    for key, inside in ((name, ""), (_plain(name), ""), (head, path), (_plain(head), path)):
        if key in spelt:
            return spelt[key], inside
    return None


def _first_home(names: Iterable[str], spelt: Mapping[str, str]) -> tuple[str, str] | None:
    return next(filter(None, (_home(name, spelt) for name in names)), None)
