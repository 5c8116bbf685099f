"""A file of outputs, as cases and the trials that answered them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import UNSET

from shiphold import values
from shiphold.errors import InputError
from shiphold.importers.output_rows import Row, read_rows
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import some

_PARTS = {"input": "prompt", "expect": "reference", "category": "category"}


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
        for row in read_rows(self._path, self._scores):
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
        if _content(getattr(first, part)) != _content(getattr(row.case, part)):
            raise row.refuse(
                f"an earlier row of the case `{first.id}` has another `{column}`. "
                "Make them agree, or give the rows different ids"
            )


def _content(value: object) -> str | None:
    """Unlike `==`, this tells `true` from 1."""
    return None if value is UNSET else values.fingerprint(value)
