"""Lists that were flattened into attributes such as `gen_ai.prompt.0.role`."""

from collections import defaultdict

from shiphold.importers.traces.scalars import Json


def listed(attributes: Json, name: str, inner: str = "") -> list[Json]:
    """The items of the list `name`, each with the rest of its keys, less the prefix `inner`."""
    prefix = f"{name}."
    items: dict[int, Json] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal():
                items[int(index)][rest.removeprefix(inner)] = value
    return [items[index] for index in sorted(items)]
