"""What people have accepted into a suite, in ledgers beside it: rules, wordings and cases."""

from collections import defaultdict
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.formats.documents import open_json_lines
from shiphold.suite.convert import convert
from shiphold.suite.schema.declared import Provenance, Rule
from shiphold.suite.schema.fields import Text
from shiphold.suite.schema.suite_file import Case

TRUST_SUFFIX = ".trust"


def drafts_folder(suite_file: Path) -> Path:
    """The cases that shiphold drafted. They are the suite's without being named in it."""
    return suite_file.with_suffix(TRUST_SUFFIX) / "cases"


class Addition(Struct, frozen=True, kw_only=True, tag_field="format"):
    """A line of the ledger `FILE` in the suite's trust folder."""

    FILE: ClassVar[str]

    by: Text
    at: str

    @classmethod
    def file_of(cls, suite_file: Path) -> Path:
        return suite_file.with_suffix(TRUST_SUFFIX) / cls.FILE


class AcceptedRule(Addition, frozen=True, kw_only=True, tag="shiphold/rule@1"):
    """The last line with an id stands."""

    FILE = "standard.jsonl"

    rule: Rule


class AcceptedWording(Addition, frozen=True, kw_only=True, tag="shiphold/wording@1"):
    FILE = "wordings.jsonl"

    case: str
    gist: str
    wording: Any


class AcceptedCase(Addition, frozen=True, kw_only=True, tag="shiphold/acceptance@1"):
    FILE = "accepted.jsonl"

    case: str
    gist: str


A = TypeVar("A", bound=Addition)


def read_additions(suite_file: Path, kind: type[A]) -> list[A]:
    path = kind.file_of(suite_file)
    return convert(open_json_lines(path), list[kind]) if path.is_file() else []  # type: ignore[valid-type]


def gist(case: Case) -> str:
    """A hash of the question and its answer. What was accepted lapses when either changes."""
    expect = None if case.expect is UNSET else case.expect
    asked = case.input, case.followups, case.state
    return values.fingerprint((*asked, expect, case.reference, *filter(None, [case.user])))


def with_additions(cases: list[Case], suite_file: Path) -> list[Case]:
    """The cases with the wordings and acceptances that still hold for them."""
    lines: dict[str | int, list[AcceptedWording | AcceptedCase]] = defaultdict(list)
    for wording in read_additions(suite_file, AcceptedWording):
        lines[wording.case].append(wording)
    for acceptance in read_additions(suite_file, AcceptedCase):
        lines[acceptance.case].append(acceptance)
    if not lines:
        return cases
    return [_amended(case, lines[case.id]) if case.id in lines else case for case in cases]


def _amended(case: Case, lines: list[AcceptedWording | AcceptedCase]) -> Case:
    today = gist(case)
    for line in (line for line in lines if line.gist == today):
        if isinstance(line, AcceptedCase):
            origin = replace(case.provenance or Provenance(), accepted_by=line.by)
            case = replace(case, provenance=origin)
        elif line.wording not in (None, {}, *case.wordings):
            case = replace(case, wordings=(*case.wordings, line.wording))
    return case
