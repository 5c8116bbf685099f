"""A file of outputs, as cases and the trials that answered them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from shiphold.importers.batches import Batch, read_batches
from shiphold.importers.cells import OUTCOME_LIKE, Cells, refuse_stray_outcomes
from shiphold.importers.scores import ScoreColumns
from shiphold.runner.replies import TOO_DEEP, gradable, is_too_deep
from shiphold.suite.convert import convert
from shiphold.suite.schema.check import require_expectation
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import some

_SYNONYMS = {"input": "prompt", "expect": "reference", "case": "id"}
_PARTS = {"input": "prompt", "expect": "reference", "category": "category"}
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


_COLUMNS = frozenset((*_Content.__struct_fields__, *_SYNONYMS, *_LABELS, *OUTCOME_LIKE))


class Row(Struct, frozen=True):
    case: Case
    variant: str
    trial: int | None
    reply: Reply
    refuse: Callable[[str], InputError]


class Outputs:
    """The whole file is vetted at once. The outputs are read again when asked for, not kept."""

    def __init__(self, path: Path, scores: Sequence[str], *, needs_reference: bool) -> None:
        self._path = path
        self._scores = scores
        self._cases: dict[str | int, Case] = {}
        self._seen: dict[tuple[str, str | int, int], None] = {}
        for row, trial in self._numbered():
            self._add(row, trial)
            if needs_reference and row.case.expect is UNSET:
                raise row.refuse(
                    "nothing checks this row, so it could never fail. "
                    "Give it a `reference`, or give --suite a suite with `checks`"
                )
        if not self._cases:
            raise InputError("the file has no outputs", path, 1)
        self.cases = tuple(self._cases.values())
        self.variants = tuple(dict.fromkeys(variant for variant, _, _ in self._seen))
        self._require_every_case()
        # A run counts its rounds from 0 with no gaps, whatever the file does.
        numbers = sorted({trial for _, _, trial in self._seen})
        self._rounds = {number: position for position, number in enumerate(numbers)}

    @property
    def rounds(self) -> int:
        return len(self._rounds)

    def trials(self, cases: Iterable[Case]) -> Iterator[tuple[Row, int]]:
        """Each row of these cases, with the number of its trial."""
        wanted = {case.id for case in cases}
        for row, trial in self._numbered():
            if (row.variant, row.case.id, trial) not in self._seen:
                raise row.refuse("the file changed while it was being graded. Grade it again")
            if row.case.id in wanted:
                yield row, self._rounds[trial]

    def _numbered(self) -> Iterator[tuple[Row, int]]:
        earlier: Counter[tuple[str, str | int]] = Counter()
        for row in _read_rows(self._path, self._scores):
            pair = row.variant, row.case.id
            yield row, earlier[pair] if row.trial is None else row.trial
            earlier[pair] += 1

    def _add(self, row: Row, trial: int) -> None:
        case = row.case
        if (first := self._cases.setdefault(case.id, case)) is not case:
            _require_same_case(first, row)
        if (key := (row.variant, case.id, trial)) in self._seen:
            raise row.refuse(
                f"an earlier row is also variant `{row.variant}`, case `{case.id}`, trial "
                f"{trial}. Remove one, or number them apart"
            )
        self._seen[key] = None

    def _require_every_case(self) -> None:
        """Leaving out its hard cases would raise a variant's rate."""
        answered = {(variant, case) for variant, case, _ in self._seen}
        for variant in self.variants:
            if lacking := [str(case) for case in self._cases if (variant, case) not in answered]:
                raise InputError(
                    f"the variant `{variant}` has no row for the cases {some(lacking)}. Add rows, "
                    "with no `output` where there was none, or give the variant a file of its own",
                    self._path,
                )


def _require_same_case(first: Case, row: Row) -> None:
    for part, column in _PARTS.items():
        both = getattr(first, part), getattr(row.case, part)
        # Unlike `==`, a fingerprint tells `true` from 1.
        if len({each is UNSET or values.fingerprint(each) for each in both}) > 1:
            raise row.refuse(
                f"an earlier row of the case `{first.id}` has another `{column}`. "
                "Make them agree, or give the rows different ids"
            )


def _read_rows(path: Path, scores: Sequence[str]) -> Iterator[Row]:
    cells, score_columns = Cells(), ScoreColumns(scores)
    names: dict[str, None] = {}
    for batch in read_batches(path, _COLUMNS | score_columns.columns):
        names |= dict.fromkeys(batch.names)
        refuse_stray_outcomes(batch)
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
