"""What a suite declares, as tables with its own keys for columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from shiphold import values
from shiphold.overview.design import Design
from shiphold.render.sheet import Grid, Panel
from shiphold.render.views import allocation

_MOST_ROWS = 200


def panels(design: Design) -> Iterator[Panel]:
    coverage = design.coverage
    about = {key: value for key, value in (values.copy(coverage) or {}).items() if key != "entries"}
    yield Panel("Inventory", _facts(values.copy(design.inventory)))
    yield Panel("Declared categories", _table("category", design.categories))
    yield Panel("Failure modes", _table("failure mode", design.failure_modes))
    entries = {entry.id: entry for entry in (coverage.listed if coverage else ())}
    yield Panel("Coverage list", [*_facts(about), *_table("entry", entries)])
    yield Panel("Budgets", _table("category", design.budgets))
    yield Panel("Labelling standard", _table("rule", {rule.id: rule for rule in design.standard}))
    if design.allocation:
        yield from allocation.sheet(design.allocation).panels


def _facts(facts: Mapping[str, Any]) -> list[Grid]:
    return _table("key", {key: {"value": value} for key, value in facts.items()})


def _table(title: str, items: Mapping[str, Any]) -> list[Grid]:
    shown = {name: values.copy(item) for name, item in [*items.items()][:_MOST_ROWS]}
    keys = dict.fromkeys(key for item in shown.values() for key in item if key != "id")
    rows = [(name, *(_text(item.get(key, "")) for key in keys)) for name, item in shown.items()]
    more = f"--json has {len(items) - len(rows):,} more." if len(items) > len(rows) else None
    return [Grid([(title, *keys), *rows], more)] if rows else []


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{k}: {_text(v)}".removesuffix(": ") for k, v in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "yes" if value is True else str(value)
