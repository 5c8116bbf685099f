"""The cases of a suite, gathered from the suite file and the files that it names."""

import glob
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, structs

from shiphold.errors import InputError
from shiphold.formats.documents import Document, open_documents, open_json_lines
from shiphold.formats.json_text import JSON_LINES
from shiphold.formats.table import TABLES
from shiphold.formats.tree import Steps
from shiphold.suite.additions import drafts_folder
from shiphold.suite.case_table import open_case_table
from shiphold.suite.convert import convert
from shiphold.suite.repo_cases import CASE_FILES, case_file_in, settled, with_folder_defaults
from shiphold.suite.schema.fields import Strict, listed
from shiphold.suite.schema.suite_file import Case, SuiteFile

MAX_CASE_FILE_BYTES = 512 * 2**20
"""All cases are held in memory. A YAML or JSON file has a lower limit of its own."""
_DOCUMENTS = (".yaml", ".yml", ".json")


class WrittenCase(Struct, frozen=True, gc=False):
    """A case, and where it was written."""

    case: Case
    document: Document
    steps: Steps

    @property
    def source(self) -> Document:
        return self.document.at(*self.steps)


class _CaseFile(Strict, frozen=True):
    cases: list[Case]


def gather_cases(document: Document, written: SuiteFile) -> list[WrittenCase]:
    """Every case, in the order written, then the drafts and the holdout. No file is read twice."""
    held = (path for pattern in listed(written.holdout) for path in _found(pattern, document))
    private = {path.resolve(): path for path in held}
    entries: list[str | Case] = listed(written.cases)
    gathered: list[WrittenCase] = []
    seen = set(private)
    for index, entry in enumerate(entries):
        if isinstance(entry, Case):
            gathered.append(_placed(entry, document, ("cases", index)))
            continue
        for path in _matches(entry, document, ("cases", index)):
            if (real := path.resolve()) not in seen:
                seen.add(real)
                gathered += _read_case_file(path)
    for path in sorted(drafts_folder(document.path).glob("[!.]*.yaml")):
        if path.resolve() not in seen:
            gathered += _read_case_file(path)
    return gathered + [_held(entry) for path in private.values() for entry in _read_case_file(path)]


def absent_holdout(document: Document, written: SuiteFile) -> tuple[str, ...]:
    return tuple(pattern for pattern in listed(written.holdout) if not _found(pattern, document))


def _held(entry: WrittenCase) -> WrittenCase:
    return structs.replace(entry, case=structs.replace(entry.case, holdout=True))


def _placed(case: Case, document: Document, steps: Steps) -> WrittenCase:
    if isinstance(case.id, int):
        case = structs.replace(case, id=str(case.id))
    if case.repo:
        try:
            case = settled(case, case.repo, document.path)
        except ValueError as error:
            raise document.refuse(str(error), *steps, "repo") from None
    return WrittenCase(case, document, steps)


def _found(pattern: str, suite: Document) -> list[Path]:
    folder = suite.path.parent
    # A name such as `cases[1].csv` means itself when there is such a file.
    for spelling in (glob.escape(pattern), pattern) if "\0" not in pattern else ():
        names = glob.glob(spelling, root_dir=folder, recursive=True)  # noqa: PTH207
        paths = sorted((folder / name for name in names), key=lambda path: path.parts)
        paths = [(path.is_dir() and case_file_in(path)) or path for path in paths]
        if files := [path for path in paths if path.is_file() and not path.samefile(suite.path)]:
            return files
    return []


def _matches(pattern: str, suite: Document, steps: Steps) -> list[Path]:
    if files := _found(pattern, suite):
        return files
    raise suite.refuse(
        f"no file of cases matches `{pattern}`. Give a file or a pattern such as `cases/*.yaml`, "
        f"starting from {suite.path.parent.resolve()}",
        *steps,
    )


def _read_case_file(path: Path) -> list[WrittenCase]:
    if path.stat().st_size > MAX_CASE_FILE_BYTES:
        raise InputError(f"the file is over {MAX_CASE_FILE_BYTES >> 20} MiB. Split it", path)
    cases = [case for document in _open(path) for case in _cases_in(document)]
    if not cases:
        raise InputError("the file has no cases. Add some, or remove it", path, 1)
    return cases


def _open(path: Path) -> list[Document]:
    suffix = path.suffix.lower()
    if suffix in TABLES:
        return [open_case_table(path)]
    if suffix in JSON_LINES:
        return [open_json_lines(path)]
    if suffix in _DOCUMENTS:
        return open_documents(path)
    endings = ", ".join((*_DOCUMENTS, *JSON_LINES, *TABLES))
    raise InputError(f"the name of a file of cases must end in one of {endings}", path)


def _cases_in(document: Document) -> Iterator[WrittenCase]:
    if isinstance(document.value, list):
        for index, case in enumerate(convert(document, list[Case])):
            yield _placed(case, document, (index,))
    elif isinstance(document.value, dict) and "cases" in document.value:
        for index, case in enumerate(convert(document, _CaseFile).cases):
            yield _placed(case, document, ("cases", index))
    else:
        if document.path.name in CASE_FILES:
            value = with_folder_defaults(document.value, document.path.parent)
            document = structs.replace(document, value=value)
        yield _placed(convert(document, Case), document, ())
