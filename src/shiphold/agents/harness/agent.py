"""An agent that is a coding CLI in a sandbox."""

from weakref import WeakKeyDictionary

from msgspec.structs import replace

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.agents.boxed_command import SILENCE
from shiphold.agents.harness import CLIS
from shiphold.agents.harness.bills import since, usage_of
from shiphold.agents.harness.cli import Cli
from shiphold.agents.harness.install import Install
from shiphold.exchange import Reply, Request, Turn, Usage
from shiphold.llm.prices import Prices
from shiphold.llm.route import route_to
from shiphold.sandbox.boxes.box import CURRENT_BOX, STAND_IN_KEY, Box, Command
from shiphold.sandbox.process import Finished
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec

MAX_PROMPT_BYTES = 2**20


class HarnessAgent(Agent):
    def __init__(self, spec: AgentSpec, workspace: Workspace) -> None:
        self._spec, self._kind = spec, CLIS[spec.setting]
        if spec.gateway is None:
            usual = f"url: {self._kind.MAKERS_API}, api_key_env: {self._kind.KEY_VARIABLE}"
            raise ValueError(f"say where the models are, such as with `gateway: {{{usual}}}`")
        _refuse_unenforced_limits(spec, self._kind)
        self._install = Install(spec, self._kind.PACKAGE, workspace.folder)
        self._kind.start(self._install.program, spec, False)  # to vet the settings
        self._prices = Prices(route_to(spec.gateway))
        self._latest: WeakKeyDictionary[Box, Cli] = WeakKeyDictionary()

    def vet(self, request: Request) -> None:
        if request.params:
            raise ValueError("a harness is sent no `params`. Put them in the agent's `settings`")
        if not (prompt := _prompt(request)).strip() or len(prompt) > MAX_PROMPT_BYTES:
            raise ValueError("the prompt of a harness must not be empty, nor over 1 MiB")

    async def lack(self) -> str | None:
        if fault := await self._install.fault(CURRENT_BOX.get()):
            wanted = f"{self._spec.harness} {self._spec.version}"
            return f"{wanted} is not in the sandbox: {fault}. {self._install.remedy}."
        return None

    async def call(self, request: Request) -> Reply:
        box = CURRENT_BOX.get()
        earlier = self._latest.get(box)
        cli = self._latest[box] = self._kind()
        spec = replace(self._spec, model=request.model or self._spec.model)
        reply = cli.reply(await _follow(box, self._command(spec, request), cli))
        if box.has_repository and not reply.output:  # what it did there is its answer
            reply = replace(reply, output=SILENCE)
        scores = {"tool_errors": _tool_errors(*request.history, reply)}
        return replace(reply, usage=self._usage(earlier, cli, spec.model), scores=scores)

    def excuse(self) -> Reply | None:
        cli = self._latest.get(CURRENT_BOX.get())
        return cli.retrying if cli else None

    def _command(self, spec: AgentSpec, request: Request) -> Command:
        command = self._kind.start(self._install.program, spec, bool(request.history))
        env = {**command.env, self._kind.KEY_VARIABLE: STAND_IN_KEY}
        return self._install.equip(replace(command, stdin=_prompt(request), env=env))

    def _usage(self, earlier: Cli | None, cli: Cli, model: str | None) -> Usage | None:
        if cli.bills is None:
            return None
        total = usage_of(cli.bills, model, self._prices)
        if earlier and earlier.bills and cli.BILLS_WHOLE_SESSION:
            return since(usage_of(earlier.bills, model, self._prices), total)
        return total


async def _follow(box: Box, command: Command, cli: Cli) -> Finished | None:
    async with box.start(command) as running:
        async for line in running.lines():
            cli.take(line)
            if cli.abandoned:
                return None
        return await running.finish()


def _tool_errors(*turns: Turn | Reply) -> int:
    results = (call.result for turn in turns for call in turn.tool_calls or ())
    return sum(isinstance(result, dict) and "error" in result for result in results)


def _prompt(request: Request) -> bytes:
    """A CLI takes text that starts with `/` or `?` for a command, so that gets a line in front."""
    text = values.as_text(request.input)
    return (f"Message:\n{text}" if text.lstrip().startswith(("/", "?")) else text).encode()


def _refuse_unenforced_limits(spec: AgentSpec, kind: type[Cli]) -> None:
    for key in ("max_turns", "max_budget_usd"):
        if getattr(spec, key) and key not in kind.LIMITS:
            raise ValueError(
                f"{spec.harness} cannot enforce `{key}`. Remove it, and limit an attempt with the "
                "suite's `timeout` and the run with `max_cost_usd`"
            )
