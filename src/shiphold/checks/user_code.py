"""Checks that the user wrote: a Python function or a command."""

import re

import msgspec

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, Scored, Tester
from shiphold.checks.trial import KEYS, Checked, Trial
from shiphold.sandbox.code_files import module_files, scripts
from shiphold.sandbox.watchdog import TimedOut, Watchdog
from shiphold.sandbox.workspace import Finished, FunctionFailed
from shiphold.suite.schema.check import Check

TRACEBACK = "Traceback (most recent call last)"
_MEANT_AS_ANSWER = re.compile(r"""["'](passed|scores)["']\s*:""")
_ANSWER = '{"passed": true or false, "reason": text, "scores": {name: finite number}}'


class UserCode(Tester):
    """Runs under the suite's time limit, and again after an error."""

    label: str

    def __init__(self, context: Context) -> None:
        self._settings = context.settings
        self._scorebook = context.scorebook
        self._scorebook.expect(self)

    async def test(self, trial: Trial, watchdog: Watchdog) -> Finding | Scored:
        for _ in range(self._settings.max_attempts):
            answer = await self._attempt(trial, watchdog)
            if isinstance(answer, Checked):
                return self._finding(answer, trial)
            error = answer
        return error

    async def _attempt(self, trial: Trial, watchdog: Watchdog) -> Checked | Fault:
        try:
            return await watchdog.within(self._settings.timeout, self.ask(trial))
        except TimedOut:
            return self.error(f"took over {self._settings.timeout:g} s")

    async def ask(self, trial: Trial) -> Checked | Fault:
        """The check's answer, or the error that kept it from giving one."""
        raise NotImplementedError

    def error(self, what: str) -> Fault:
        return Fault(f"`{self.label}` {what}", "error")

    def _finding(self, answer: Checked, trial: Trial) -> Finding | Scored:
        self._scorebook.hear(self, answer.scores)
        found = None if answer.passed else self._failure(answer.reason, trial)
        return Scored(found, answer.scores) if answer.scores else found

    def _failure(self, reason: str | None, trial: Trial) -> Fault:
        return Fault(reason or f"expected to pass `{self.label}`, got {self.evidence(trial)}")


class Function(UserCode):
    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(context)
        self.label = spec.setting
        self._function = context.workspace.function(spec.setting)
        self.files = module_files(self.label)

    async def ask(self, trial: Trial) -> Checked | Fault:
        try:
            answer = await self._function(msgspec.json.decode(values.encode(trial), type=Trial))
        except FunctionFailed as error:
            return self.error(f"raised {error}")
        match _plain(answer):
            case bool(passed):
                return Checked(passed)
            case [bool(passed), str() | None as reason]:
                return Checked(passed, reason)
            case dict(fields):
                try:
                    return msgspec.convert(fields, Checked)
                except msgspec.ValidationError as error:
                    return self.error(f"returned {answer!r}, which is not {_ANSWER}: {error}")
        return self.error(
            f"must return a bool, a bool and a reason, or a Checked, and returned {answer!r}"
        )


class Command(UserCode):
    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(context)
        self._workspace = context.workspace
        self._argv = [str(word) for word in spec.setting]
        self.label = " ".join(self._argv)
        self._workspace.require_runnable(self._argv)
        self.files = scripts(self._argv, self._workspace.folder)

    async def ask(self, trial: Trial) -> Checked | Fault:
        request = values.encode({key: trial[key] for key in KEYS}) + b"\n"
        try:
            finished = await self._workspace.run(self._argv, request)
        except OSError as error:
            return self.error(f"could not start: {error}")
        if finished.flooded or finished.status not in (0, 1) or _crashed(finished):
            return self.error(f"gave no verdict: {finished.complaint}")
        printed = finished.stdout.decode(errors="replace").strip()
        if _MEANT_AS_ANSWER.search(printed):
            return self._read(printed, finished.status)
        return Checked(finished.status == 0, printed)

    def _read(self, printed: str, status: int) -> Checked | Fault:
        """A garbled answer is an error, since exit status 0 would let its failure pass."""
        try:
            answer = msgspec.json.decode(printed, type=Checked)
        except values.NOT_JSON as error:
            return self.error(f"must print only {_ANSWER} ({error}), and printed {printed}")
        if answer.passed and status:
            return self.error(f"printed a pass, and exited with {status}")
        return answer


def _plain(answer: object) -> object:
    """The answer with numpy's bools as Python's and a tuple as a list, or None."""
    try:
        return values.copy(answer)
    except values.NOT_JSON:
        return None


def _crashed(finished: Finished) -> bool:
    """Interpreters exit with 1 on a crash too, and `not` would turn that into a pass."""
    only_complained = bool(finished.stderr.strip()) and not finished.stdout.strip()
    return finished.status == 1 and (only_complained or TRACEBACK in finished.stderr)
