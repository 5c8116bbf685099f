"""Parsed files that can still tell where each value was written."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.json_text import parse_json, read_json_lines
from shiphold.formats.text import read_text
from shiphold.formats.tree import Flaw, Steps, make_plain
from shiphold.formats.yaml_text import parse_yaml
from shiphold.wording import suggest


class Document(Struct, frozen=True):
    """Plain JSON values, and the place that they came from."""

    path: Path
    value: Any
    line_of: Callable[[Steps], int | None]
    """Slow: for errors only."""

    def part(self, steps: Steps) -> Any:
        return reduce(getitem, steps, self.value)

    def at(self, *steps: str | int) -> "Document":
        """The part at `steps`, as a document of its own."""
        return Document(self.path, self.part(steps), lambda more: self.line_of((*steps, *more)))

    def refuse(self, message: str, *steps: str | int) -> InputError:
        return InputError(message, self.path, self.line_of(steps))

    def require_known(
        self, what: str, names: str | Iterable[str], known: Collection[str], *steps: str | int
    ) -> None:
        """Refuse what is not `known` of the name, list of names or keys that are at `steps`."""
        for index, name in enumerate([names] if isinstance(names, str) else names):
            if name not in known:
                message = f"there is no {what} `{name}`. {suggest(name, known)}"
                raise self.refuse(message, *steps, name if isinstance(names, Mapping) else index)

    def require_distinct(self, plural: str, names: Iterable[str], *steps: str | int) -> None:
        """Refuse the second use of a name among the items of the list at `steps`."""
        first: dict[str, int] = {}
        for index, name in enumerate(names):
            if first.setdefault(name, index) != index:
                message = f"there are two {plural} named `{name}`. Rename or remove one"
                raise self.refuse(message, *steps, index)


def read_document(path: Path) -> Any:
    """The one YAML or JSON document in the file, as plain JSON values."""
    return open_document(path).value


def open_document(path: Path) -> Document:
    documents = open_documents(path)
    if not documents:
        raise InputError("the file is empty", path, 1)
    if len(documents) > 1:
        raise documents[1].refuse("a second document starts here. Remove the `---` above it")
    return documents[0]


def reopened(path: Path) -> Document:
    """A stand-in for a file that has been loaded. It reads the file only to place an error."""
    return Document(path, None, lambda steps: open_document(path).line_of(steps))


def open_documents(path: Path) -> list[Document]:
    """The documents of a JSON file or, by any other name, a YAML file, without the empty ones."""
    text, is_yaml = read_text(path), path.suffix.lower() != ".json"
    parsed = parse_yaml(text, path) if is_yaml else [parse_json(text, path)]
    return [
        _made_plain(Document(path, value, partial(_line_in_text, text, index)), is_yaml)
        for index, value in enumerate(parsed)
        if value is not None
    ]


def open_json_lines(path: Path) -> Document:
    """A JSON Lines file, as a list."""
    lines: list[int] = []
    items: list[Any] = []
    for numbers, batch in read_json_lines(path):
        lines += numbers
        items += batch
    return list_document(path, items, lines)


def list_document(path: Path, items: list[Any], lines: Sequence[int]) -> Document:
    """A list whose items start at the given lines."""
    return _made_plain(Document(path, items, lambda steps: lines[int(steps[0])] if steps else 1))


def _made_plain(document: Document, is_yaml: bool = False) -> Document:
    try:
        make_plain(document.value, is_yaml)
    except Flaw as flaw:
        raise document.refuse(str(flaw), *flaw.steps) from None
    return document


def _line_in_text(text: str, index: int, steps: Steps) -> int | None:
    from shiphold.formats.events import line_of

    return line_of(text, (index, *steps))
