"""The rows of a file of outputs: what an agent was asked, and what it answered."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.checks.matching import parsed
from shiphold.errors import InputError
from shiphold.exchange import Reply, ToolCall, Usage
from shiphold.formats.documents import Document
from shiphold.importers.cells import Cells
from shiphold.importers.columns import Batch, read_batches
from shiphold.importers.scores import ScoreColumns
from shiphold.runner.replies import TOO_DEEP, gradable, is_too_deep
from shiphold.suite.convert import convert
from shiphold.suite.schema.check import require_expectation
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import some

_SYNONYMS = {"input": "prompt", "expect": "reference", "case": "id"}
_LABELS = ("id", "category", "variant", "trial", "outcome")


class _Content(Struct, frozen=True):
    prompt: Any = None
    output: Any = None
    reference: Any = UNSET
    tool_calls: list[ToolCall] | None = None
    usage: Usage | None = None

    def __post_init__(self) -> None:
        require_expectation("reference", self.reference)
        if is_too_deep(self.prompt, self.reference):
            raise ValueError(TOO_DEEP)


_COLUMNS = frozenset((*_Content.__struct_fields__, *_SYNONYMS, *_LABELS))


class Row(Struct, frozen=True):
    case: Case
    variant: str
    trial: int | None
    reply: Reply
    refuse: Callable[[str], InputError]


def read_rows(path: Path, scores: Sequence[str]) -> Iterator[Row]:
    cells, score_columns = Cells(), ScoreColumns(scores)
    names: dict[str, None] = {}
    for batch in read_batches(path, _COLUMNS | score_columns.columns):
        names |= dict.fromkeys(batch.names)
        yield from _rows(_without_synonyms(batch), cells, score_columns)
    if names and not names.keys() & {"output", "tool_calls"}:
        found = some([*filter(None, names)], 12)
        raise batch.refuse_columns(f"there is no `output` column. The columns here are: {found}")


def _without_synonyms(batch: Batch) -> Batch:
    columns = dict(batch.columns)
    for synonym, name in _SYNONYMS.items():
        if synonym in columns and name in columns:
            raise batch.refuse_columns(f"`{name}` and `{synonym}` are the same thing. Keep one")
    # Ignoring one of these would drop a check, merge variants or count failed calls as answers.
    reference = [name for name in ("reference", "expect") if name in columns]
    batch.refuse_near_misses(
        (*(reference or ("reference", "expect")), "output", "variant", "trial", "outcome")
    )
    return replace(batch, columns={_SYNONYMS.get(n, n): cells for n, cells in columns.items()})


def _rows(batch: Batch, cells: Cells, score_columns: ScoreColumns) -> Iterator[Row]:
    def labels(name: str, usual: object) -> list[Any]:
        return cells.labels(batch, name) if name in batch.columns else [usual] * batch.size

    variants, trials = labels("variant", batch.path.stem), labels("trial", None)
    categories, outcomes = cells.labels(batch, "category"), cells.labels(batch, "outcome")
    ids, scores = batch.text("id"), score_columns.read(batch, cells)
    for row in range(batch.size):
        said = _content(batch, row)
        if not ids[row].strip() and said.prompt is None:
            raise batch.refuse("this row has neither a `prompt` nor an `id`. Give it one", row)
        name = ids[row].strip() or values.fingerprint(said.prompt)
        case = Case(name, said.prompt, said.reference, category=categories[row])
        reply = Reply(said.output, outcomes[row], None, said.tool_calls, said.usage, scores[row])
        refuse = partial(batch.refuse, row=row)
        yield Row(case, variants[row], trials[row], gradable(reply), refuse)


def _content(batch: Batch, row: int) -> _Content:
    cells = {n: batch.columns[n][row] for n in _Content.__struct_fields__ if n in batch.columns}
    if batch.table:
        cells = {name: _from_text(name, cell) for name, cell in cells.items()}
    given = {name: cell for name, cell in cells.items() if cell is not None}
    return convert(Document(batch.path, given, lambda _: batch.line_of(row)), _Content)


def _from_text(name: str, cell: str) -> Any:
    """An output stays as the agent wrote it. The checks parse it where they need to."""
    if name != "output" and cell.lstrip().startswith(("{", "[")):
        return parsed(cell)
    return cell if cell.strip() else None
