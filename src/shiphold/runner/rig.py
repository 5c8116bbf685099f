"""A suite with its agents, hooks and checks loaded and found workable. Nothing is spent on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from shiphold import values
from shiphold.agents import build_agent
from shiphold.agents.base import Agent
from shiphold.checks.grader import Grader
from shiphold.exchange import Request, Turn
from shiphold.runner.eval_files import entry_files, hash_of, name_of
from shiphold.runner.hooks import World
from shiphold.runner.identity import vet_sources
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.agent_schema import AgentSpec
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema import Case, Variant


@dataclass(frozen=True, slots=True)
class Entrant:
    """A variant with its agent."""

    variant: Variant
    spec: AgentSpec
    agent: Agent
    files: dict[str, str] = field(default_factory=dict)

    def request(self, case: Case, trial: int, attempt: int, world: str) -> Request:
        """The first request of an attempt. It shares nothing that the agent could change."""
        variant = self.variant
        params = values.copy(variant.params) if variant.params else {}
        given, state = values.copy(case.input), values.copy(case.state)
        return Request(
            str(case.id),
            trial,
            attempt,
            variant.name,
            variant.model,
            params,
            given,
            [],
            state,
            world,
        )


@dataclass(frozen=True, slots=True)
class Rig:
    suite: Suite
    entrants: dict[str, Entrant]
    world: World
    grader: Grader


def assemble(suite: Suite, variants: Sequence[Variant], workspace: Workspace) -> Rig:
    vet_sources(suite)
    entrants = {variant.name: _enter(suite, variant, workspace) for variant in variants}
    hooks = suite.settings.hooks
    try:
        world = World(hooks, workspace, suite.settings.timeout)
    except ValueError as error:
        raise refuse_at(suite, str(error), key="hooks") from None
    specs = [e.spec for e in entrants.values()] + [
        getattr(hooks, n) for n in hooks.__struct_fields__
    ]
    scripts = [file for spec in specs if spec for file in entry_files(spec, workspace.folder)]
    code_files = sorted({*workspace.code_files(), *scripts})
    files = {name_of(file, suite.folder): hash_of(file) for file in code_files}
    entrants = {name: replace(entrant, files=files) for name, entrant in entrants.items()}
    return Rig(suite, entrants, world, Grader(suite, workspace))


def _enter(suite: Suite, variant: Variant, workspace: Workspace) -> Entrant:
    assert variant.agent is not None, "loading gives every variant an agent"
    prefix = f"variant {variant.name}: " if len(suite.variants) > 1 else ""
    try:
        entrant = Entrant(variant, variant.agent, build_agent(variant.agent, workspace))
    except ValueError as error:
        raise refuse_at(suite, f"{prefix}{error}", key="agent") from None
    for case in suite.cases:
        try:
            for request in _rehearsal(variant, case):
                entrant.agent.vet(request)
        except ValueError as error:
            raise refuse_at(suite, f"{prefix}{error}", case=str(case.id)) from None
    return entrant


def _rehearsal(variant: Variant, case: Case) -> Iterator[Request]:
    """The requests of an attempt, as far as they are known before the agent answers."""
    name, model, params = variant.name, variant.model, variant.params
    history: tuple[Turn, ...] = ()
    for given in (case.input, *case.followups):
        yield Request(str(case.id), 0, 1, name, model, params, given, history, case.state, "")
        history += (Turn(given, ""),)
