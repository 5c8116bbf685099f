"""What people have accepted into a suite, in ledgers beside it: rules, wordings and cases."""

from collections import defaultdict
from pathlib import Path
from typing import Any, ClassVar, Self

from msgspec.structs import replace

from shiphold import values
from shiphold.formats.stored import Stored, read_stored_lines
from shiphold.suite.schema.declared import Provenance, Rule
from shiphold.suite.schema.fields import Text
from shiphold.suite.schema.suite_file import Case

TRUST_SUFFIX = ".trust"


def drafts_folder(suite_file: Path) -> Path:
    """The cases that shiphold drafted. They are the suite's without being named in it."""
    return suite_file.with_suffix(TRUST_SUFFIX) / "cases"


class Addition(Stored, frozen=True, kw_only=True):
    """A line of the ledger `FILE` in the suite's trust folder."""

    FILE: ClassVar[str]

    by: Text
    at: str

    @classmethod
    def file_of(cls, suite_file: Path) -> Path:
        return suite_file.with_suffix(TRUST_SUFFIX) / cls.FILE

    @classmethod
    def read(cls, suite_file: Path) -> list[Self]:
        return list(read_stored_lines(cls.file_of(suite_file), cls))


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


def gist(case: Case) -> str:
    """A hash of the question and its answer. What was accepted lapses when either changes."""
    asked = case.input, case.followups, case.state, case.expected
    return values.fingerprint((*asked, case.reference, *filter(None, [case.user])))


def with_additions(cases: list[Case], suite_file: Path) -> list[Case]:
    """The cases with the wordings and acceptances that still hold for them."""
    lines: dict[str | int, list[AcceptedWording | AcceptedCase]] = defaultdict(list)
    for wording in AcceptedWording.read(suite_file):
        lines[wording.case].append(wording)
    for acceptance in AcceptedCase.read(suite_file):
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
