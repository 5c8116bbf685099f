"""A judge's backend that the user wrote: a Python function or a command."""

from typing import Any

from shiphold import values
from shiphold.exchange import Amount, Outcome, Reply, Usage, failed
from shiphold.judges.answers import Answers, Ruling, parse
from shiphold.judges.respondent import Respondent
from shiphold.sandbox.code_files import module_files, scripts
from shiphold.sandbox.workspace import FunctionFailed, Workspace
from shiphold.suite.judges import Judge
from shiphold.suite.schema.judge import Backend


class _Billed(Answers, frozen=True):
    model: str | None = None
    cost_usd: Amount | None = None


class OwnCode(Respondent):
    def read(self, output: str) -> Ruling:
        return parse(output, _Billed).ruling(self.judge, takes_chances=self.backend.probabilistic)


class Function(OwnCode):
    def __init__(self, judge: Judge, backend: Backend, workspace: Workspace) -> None:
        super().__init__(judge, backend)
        self._function = workspace.function(str(backend.python))
        self.files = module_files(str(backend.python))

    async def ask(self, request: dict[str, Any]) -> Reply:
        try:
            return _reply(values.show(await self._function(values.copy(request))))
        except FunctionFailed as error:
            return failed(Outcome.CRASHED, f"it raised {error}")
        except values.NOT_JSON as error:
            return failed(Outcome.UNPARSEABLE, f"what it returned is not JSON: {error}")


class Command(OwnCode):
    def __init__(self, judge: Judge, backend: Backend, workspace: Workspace) -> None:
        super().__init__(judge, backend)
        self._workspace = workspace
        self._argv = [str(word) for word in backend.command or ()]
        self.files = scripts(self._argv, workspace.folder)

    def open(self) -> None:
        self._workspace.require_runnable(self._argv)

    async def ask(self, request: dict[str, Any]) -> Reply:
        try:
            finished = await self._workspace.run(self._argv, values.encode(request) + b"\n")
        except OSError as error:
            return failed(Outcome.CLI_MISSING, f"it could not start: {error}")
        if finished.flooded or finished.status:
            return failed(Outcome.CRASHED, f"it {finished.complaint}")
        return _reply(finished.stdout.decode("utf-8-sig", errors="replace"))


def _reply(text: str) -> Reply:
    try:
        billed = parse(text, _Billed)
    except ValueError:  # reading it says why
        return Reply(text)
    models = [billed.model] if billed.model else None
    return Reply(text, usage=Usage(cost_usd=billed.cost_usd), model_ids=models)
