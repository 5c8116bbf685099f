"""Errors about a loaded suite, placed at the line that caused them."""

from shiphold.errors import InputError
from shiphold.formats.documents import open_document
from shiphold.suite.cases import gather_cases
from shiphold.suite.convert import convert
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import SuiteFile


def refuse_at(
    suite: Suite, message: str, *, case: str | None = None, key: str | None = None
) -> InputError:
    """An error at the case with this id, or else at this top-level key. It rereads the files."""
    try:
        return _placed(suite, message, case, key)
    except InputError:  # The files have changed since they were loaded.
        return InputError(message, suite.path)


def _placed(suite: Suite, message: str, case: str | None, key: str | None) -> InputError:
    document = open_document(suite.path)
    written = convert(document, SuiteFile)
    for entry in gather_cases(document, written) if case is not None else ():
        if entry.case.id == case:
            return entry.source.refuse(message)
    if key == "agent" and written.agent is None:
        key = "variants"
    if key is not None and key in document.value:
        return document.refuse(message, key)
    return InputError(message, suite.path)
