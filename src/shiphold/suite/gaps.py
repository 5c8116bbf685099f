"""What a loaded suite lacks, in sentences. None of it stops a run."""

import re
from pathlib import Path

from shiphold.suite.additions import TRUST_SUFFIX
from shiphold.suite.loaded import Suite
from shiphold.wording import count, some

_OWN_CASES = re.compile(
    r"((derived|taken|drafted) )?(from )?(the |this |our )?(suite's )?(own )?"
    r"(test |eval |golden )?(cases|suite|categories)( itself| themselves)?"
)
_PLACEHOLDER = re.compile(r"todo\b.*|tbd|none|n/?a|missing|unknown|\W*")


def omissions(suite: Suite) -> list[str]:
    """The cases that the suite names and that are neither run nor counted."""
    said = [
        f"the holdout `{pattern}` is not in this checkout, so its cases were left out"
        for pattern in suite.absent_holdout
    ]
    if ids := [str(case.id) for case in suite.unaccepted]:
        said.append(
            f"left out {count(len(ids), 'synthetic case')} that nobody has accepted: {some(ids)}"
        )
    return said


def why_no_outside_source(suite: Suite) -> str | None:
    """Cases always cover a list that was made from them, so such a list shows nothing."""
    coverage = suite.coverage
    if coverage is None:
        return "the suite has no `coverage` list"
    source = (coverage.source or "").strip()
    if is_placeholder(source):
        return "the `coverage` list names no `source`"
    if _OWN_CASES.fullmatch(source.lower()) or _is_own_file(source, suite):
        return f"the `source` of the `coverage` list, `{source}`, is the suite itself"
    if coverage.read_on is None:
        return "the `coverage` list does not say in `read_on` when its source was read"
    return "the `coverage` list is a `draft` that nobody has confirmed" if coverage.draft else None


def is_placeholder(text: str | None) -> bool:
    return bool(_PLACEHOLDER.fullmatch((text or "").strip().lower()))


def _is_own_file(source: str, suite: Suite) -> bool:
    """It may be written from the suite's folder or from one above it, and may be a pattern."""
    parts = tuple(part for part in Path(source).parts if part != "..")
    folders = {file.parent for file in suite.files} - {suite.folder}
    own = (*suite.files, *folders)
    is_evidence = any(part.endswith(TRUST_SUFFIX) for part in parts)
    return is_evidence or (bool(parts) and any(path.match(str(Path(*parts))) for path in own))
