"""Checks on what the agent did to a repository. They read the record, and need no sandbox."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

import msgspec
from msgspec.structs import replace

from shiphold.checks.base import Context, Fault, Finding, Tester, consult
from shiphold.checks.trial import Trial
from shiphold.records.work import Work
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.repo_files import check_hash
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.fields import listed
from shiphold.suite.schema.repo import DiffLimits, FileCheck, inner_path
from shiphold.wording import count, some

_LINES_SHOWN = 20


class WorkTester(Tester):
    async def test(self, trial: Trial, watchdog: Watchdog) -> Finding:
        if trial.case.repo is None or trial.after is None:
            return Fault("this check looks at a repository, and the trial had none", "error")
        return await self.test_work(msgspec.convert(trial.after, Work), trial, watchdog)

    async def test_work(self, work: Work, trial: Trial, watchdog: Watchdog) -> Finding:
        raise NotImplementedError

    def evidence(self, trial: Trial) -> str:
        return _changes(msgspec.convert(trial.after, Work))


class ExitStatus(WorkTester):
    def __init__(self, spec: Check, context: Context) -> None:
        self._wanted: int = spec.setting
        self._hashes: dict[str | int, str] = {}

    async def test_work(self, work: Work, trial: Trial, watchdog: Watchdog) -> Finding:
        case, ran = trial.case, work.check
        assert case.repo is not None
        if case.id not in self._hashes:
            self._hashes[case.id] = check_hash(case.repo)
        if ran is None or ran.hash != self._hashes[case.id]:
            message = "the check command or the hidden tests changed since this trial. Run it again"
            return Fault(message, "error")
        if ran.status == self._wanted:
            return None
        said = "\n".join(ran.output.splitlines()[-_LINES_SHOWN:]) or "no output"
        if ran.status is None:
            return Fault(f"`{case.repo.check}` did not end: {said}", "missing")
        return Fault(f"`{case.repo.check}` exited with {ran.status}, not {self._wanted}: {said}")


class File(WorkTester):
    def __init__(self, spec: Check, context: Context) -> None:
        wanted: FileCheck = spec.setting
        self._path, self._exists = inner_path(wanted.path), wanted.exists
        asked = {kind: getattr(wanted, kind) for kind in ("contains", "regex", "exact")}
        self._on_text = [context.build(Check(**{k: x})) for k, x in asked.items() if x is not None]

    async def test_work(self, work: Work, trial: Trial, watchdog: Watchdog) -> Finding:
        path, found = self._path, work.files.get(self._path)
        if found is None:
            return Fault(f"{path} was not stored with this trial. Run it again", "error")
        if self._on_text and not isinstance(found, str):
            what = "is no text file of at most 1 MiB" if found else "does not exist"
            return Fault(f"{path} {what}", "missing")
        if (found is not False) != self._exists:
            return Fault(f"{path} {'does not exist' if self._exists else 'exists'}")
        for tester in self._on_text:
            if fault := await consult(tester, replace(trial, output=found), watchdog):
                return replace(fault, reason=f"in {path}, {fault.reason}")
        return None


class Diff(WorkTester):
    def __init__(self, spec: Check, context: Context) -> None:
        self._limits: DiffLimits = spec.setting

    async def test_work(self, work: Work, trial: Trial, watchdog: Watchdog) -> Finding:
        broken = [*self._too_large(work), *self._misplaced(work)]
        return Fault(f"expected {'; and '.join(broken)}") if broken else None

    def _too_large(self, work: Work) -> Iterator[str]:
        files, lines = self._limits.max_files, self._limits.max_lines
        if files is not None and len(work.changed) > files:
            yield f"at most {count(files, 'changed file')}, got {_changes(work)}"
        if lines is None:
            return
        wanted = f"at most {count(lines, 'changed line')}"
        if uncounted := [file.path for file in work.changed if file.lines is None]:
            yield f"{wanted}, got changes that have no lines to count: {some(uncounted)}"
        elif (total := sum(file.lines or 0 for file in work.changed)) > lines:
            yield f"{wanted}, got {total:,}"

    def _misplaced(self, work: Work) -> Iterator[str]:
        for pattern in listed(self._limits.must_change):
            if not _matching(pattern, work):
                yield f"a change to {pattern}, got {_changes(work)}"
        for pattern in listed(self._limits.must_not_change):
            if touched := _matching(pattern, work):
                yield f"no change to {pattern}, got changes to {some(touched)}"


def _matching(pattern: str, work: Work) -> list[str]:
    paths = (file.path for file in work.changed)
    return [p for p in paths if any(fnmatchcase(p, each) for each in _spellings(pattern))]


@cache
def _spellings(pattern: str) -> list[str]:
    """A folder stands for all that is in it, `**/` may stand for nothing, `[id]` for itself."""
    plain = inner_path(pattern)
    stems = {plain, plain.replace("**/", ""), plain.replace("[", "[[]")}
    return [spelling for stem in stems for spelling in (stem, f"{stem}/*")]


def _changes(work: Work) -> str:
    return some([f"{file.path} {file.change}" for file in work.changed], 20) or "no changes"
