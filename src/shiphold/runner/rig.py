"""A suite with its agents, hooks and checks loaded and found workable. Nothing is spent on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shiphold import values
from shiphold.agents import build_agent
from shiphold.agents.base import Agent
from shiphold.checks.grader import Grader
from shiphold.exchange import Request, Turn
from shiphold.runner.hooks import World
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.agent_schema import AgentSpec, Hook
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema import Case, Variant


@dataclass(frozen=True, slots=True)
class Entrant:
    """A variant with its agent."""

    variant: Variant
    spec: AgentSpec
    agent: Agent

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
    code_files: list[Path]
    """What the agents and hooks were loaded from."""


def assemble(suite: Suite, variants: Sequence[Variant], workspace: Workspace) -> Rig:
    entrants = {variant.name: _enter(suite, variant, workspace) for variant in variants}
    hooks = suite.settings.hooks
    try:
        world = World(hooks, workspace, suite.settings.timeout)
    except ValueError as error:
        raise refuse_at(suite, str(error), key="hooks") from None
    specs = [e.spec for e in entrants.values()] + [
        getattr(hooks, n) for n in hooks.__struct_fields__
    ]
    scripts = [file for spec in specs if spec for file in _script(spec, workspace.folder)]
    code_files = sorted({*workspace.code_files(), *scripts})
    return Rig(suite, entrants, world, Grader(suite, workspace), code_files)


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


def _script(spec: AgentSpec | Hook, folder: Path) -> list[Path]:
    """The first word of a command that is a file in the suite's folder.

    Later ones may be files that the agent writes.
    """
    words = [str(word) for word in spec.command or () if len(str(word)) < 256]
    files = (
        folder / word
        for word in words
        if not Path(word).is_absolute() or word.startswith(str(folder))
    )
    return [file for file in files if file.is_file() and not file.is_symlink()][:1]
