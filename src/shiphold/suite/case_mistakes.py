"""Refuses a case that could never be graded, or could never fail."""

from collections.abc import Sequence

from msgspec import UNSET

from shiphold.formats.documents import Document
from shiphold.suite.cases import WrittenCase
from shiphold.suite.schema.check import REPO_KINDS, STATE_KINDS, Check
from shiphold.suite.schema.suite_file import Case, SuiteFile

NO_CASES = "the suite has no cases. List them under `cases:`, or name files that hold them"
_NEEDS_OBSERVE = (
    "compares the world before and after a trial, which needs an `observe` hook. "
    'Add `hooks: {observe: {python: "module:function"}}`'
)
_NOBODY_PLAYS = "nothing plays this user. Add `simulators: [{name: ..., url: ..., model: ...}]`"


def kinds_in(checks: Sequence[Check]) -> list[str]:
    """Of these checks and of those nested in them."""
    return [inner.kind for check in checks for inner in check.walk()]


def vet_cases(document: Document, written: SuiteFile, cases: list[WrittenCase]) -> None:
    if not cases:
        raise document.refuse(NO_CASES, "cases")
    _refuse_repeated_ids(cases)
    _require_observer(written, written.checks, document)
    shared = kinds_in(written.checks)
    for entry in cases:
        case = entry.case
        _refuse_misplaced_checks(entry)
        if case.checks:
            _require_observer(written, case.checks, entry.source)
        if (case.repo or case.checks or shared) and (flaw := _repo_flaw(case, written, shared)):
            raise entry.source.refuse(flaw)
        if case.user and (flaw := _user_flaw(case, case.user.max_turns, written)):
            raise entry.source.refuse(flaw, "user")
        if case.expect is UNSET and not (case.checks or shared):
            raise entry.source.refuse(
                f"nothing checks the case `{case.id}`, so it could never fail. "
                "Give it `expect` or `checks`, or give the suite `checks`"
            )


def _refuse_repeated_ids(cases: list[WrittenCase]) -> None:
    seen: dict[str | int, WrittenCase] = {}
    for entry in cases:
        if (first := seen.setdefault(entry.case.id, entry)) is not entry:
            place = f"{first.document.path}:{first.source.line_of(('id',))}"
            message = f"the id `{entry.case.id}` is already used at {place}. Rename one of them"
            raise entry.source.refuse(message, "id")


def _refuse_misplaced_checks(entry: WrittenCase) -> None:
    for key in ("expect", "checks") if isinstance(entry.case.input, dict) else ():
        if key not in entry.case.input:
            continue
        source = entry.source
        if key not in source.value and source.value.get("checks") != []:
            message = (
                f"`{key}` is inside `input`, so the agent would see it and nothing would check "
                "it. Move it out, level with `input`. If it is meant for the agent, say so with "
                "`checks: []` on the case"
            )
            raise source.refuse(message, "input", key)


def _require_observer(written: SuiteFile, checks: Sequence[Check], owner: Document) -> None:
    for index, check in enumerate(() if written.hooks.observe else checks):
        for kind in (inner.kind for inner in check.walk()):
            if kind in STATE_KINDS:
                raise owner.refuse(f"`{kind}` {_NEEDS_OBSERVE}", "checks", index)


def _repo_flaw(case: Case, written: SuiteFile, shared: list[str]) -> str | None:
    kinds = [kind for kind in (*kinds_in(case.checks), *shared) if kind in REPO_KINDS]
    if kinds and not case.repo:
        return f"`{kinds[0]}` looks at a repository, and the case `{case.id}` has no `repo`"
    if case.repo and written.hooks.observe:
        return "the world of a repository case is its repository. Remove the `observe` hook"
    if case.repo and not case.repo.check and "exit_status" in kinds:
        return "`exit_status` is that of the check command. Give `repo` a `check`"
    return None


def _user_flaw(case: Case, max_turns: int, written: SuiteFile) -> str | None:
    if max_turns <= 1 + len(case.followups):
        return "`input` and `followups` leave the simulator no turn. Raise `max_turns`"
    return None if written.simulators else _NOBODY_PLAYS
