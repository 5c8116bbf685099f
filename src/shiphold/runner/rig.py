"""A suite with its agents, hooks and checks loaded and found workable. Nothing is spent on it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from shiphold import values
from shiphold.agents import build_agent
from shiphold.agents.base import Agent
from shiphold.checks.grader import Grader
from shiphold.exchange import Request
from shiphold.llm.pace import Pace
from shiphold.records.privacy.secrets import Secrets, scrubbing_errors
from shiphold.records.traffic.fakes import served
from shiphold.runner.eval_files import entry_files, hash_of, name_of
from shiphold.runner.hooks import World
from shiphold.runner.preflight import vet_cases, vet_sources, vet_variants
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.agent import AgentSpec, Hook
from shiphold.suite.schema.suite_file import Case, Variant

if TYPE_CHECKING:
    from shiphold.runner.sandboxed import Sandboxed
    from shiphold.runner.users.player import Player


@dataclass(frozen=True)
class Entrant:
    """A variant with its agent."""

    variant: Variant
    spec: AgentSpec
    agent: Agent
    files: dict[str, str] = field(default_factory=dict)
    """A hash of each file that it was loaded from, by its path from the suite's folder."""
    sandboxed: "Sandboxed | None" = None
    """What gives each attempt its box, if the agent runs in one."""
    known_as: str | None = None
    """For a baseline that the run has renamed: the name that its agent and hooks are told."""
    world: World | None = None
    """Its own hooks, if it is a baseline from another commit."""
    env_folders: tuple[Path, ...] = ()
    """Where that commit's checkout has `.env` files."""

    def request(self, case: Case, trial: int, attempt: int, world: str) -> Request:
        """The first request of an attempt. It shares nothing that the agent could change."""
        variant = self.variant
        params = values.copy(variant.params) if variant.params else {}
        given, state = values.copy(case.input), values.copy(case.state)
        return Request(
            str(case.id),
            trial,
            attempt,
            self.known_as or variant.name,
            variant.model,
            params,
            given,
            [],
            state,
            world,
            served(case.fakes) if case.fakes else None,
        )


@dataclass(frozen=True)
class Rig:
    suite: Suite
    entrants: dict[str, Entrant]
    world: World
    grader: Grader
    player: "Player | None" = None

    def paces(self) -> dict[str, Pace]:
        """The rate limiter of each variant's agent."""
        paces = self.grader.panel.paces
        return {name: paces.at(entrant.spec.endpoint) for name, entrant in self.entrants.items()}

    async def lack(self) -> str:
        """Which CLIs are absent or of another version, and how to install them."""
        boxed = [each.sandboxed for each in self.entrants.values() if each.sandboxed]
        return "\n".join(dict.fromkeys(filter(None, [await agent.lack() for agent in boxed])))

    async def close(self) -> None:
        await asyncio.gather(*(entrant.agent.close() for entrant in self.entrants.values()))
        await self.grader.panel.close()
        if self.player:
            await self.player.close()

    def with_baseline(self, entrant: Entrant, known_as: str, world: World | None = None) -> "Rig":
        """With a baseline that is not one of the suite's variants, and perhaps its own world."""
        baseline = replace(entrant, known_as=known_as, world=world)
        return replace(self, entrants={entrant.variant.name: baseline, **self.entrants})


def assemble(
    suite: Suite, variants: Sequence[Variant], workspace: Workspace, site: Workspace | None = None
) -> Rig:
    """Checks run in `workspace`, and so do agents and hooks unless they are given a `site`."""
    vet_sources(suite)
    vet_variants(suite, variants)
    site, hooks = site or workspace, suite.settings.hooks
    with scrubbing_errors(suite.secret_sources()):
        entered = [
            enter(suite, variant, site, f"variant {variant.name}: " if suite.variants[1:] else "")
            for variant in variants
        ]
        world = build_world(suite, site)
        files = loaded_files(site, [*(e.spec for e in entered), *filter(None, astuple(hooks))])
        grader = Grader(suite, workspace)
    entrants = {entrant.variant.name: replace(entrant, files=files) for entrant in entered}
    return Rig(suite, entrants, world, grader, _player(suite, grader))


def _player(suite: Suite, grader: Grader) -> "Player | None":
    if suite.simulator is None:
        return None
    from shiphold.runner.users.player import Player

    try:
        return Player(suite.simulator, grader.panel, Secrets(suite.secret_sources()))
    except ValueError as error:
        raise refuse_at(suite, f"{suite.simulator.name}: {error}", key="simulators") from None


def enter(suite: Suite, variant: Variant, site: Workspace, prefix: str) -> Entrant:
    """The variant's agent, vetted on every case. `prefix` starts a refusal."""
    assert variant.agent is not None, "loading gives every variant an agent"
    try:
        entrant = _entrant(suite, variant, variant.agent, site)
    except ValueError as error:
        raise refuse_at(suite, f"{prefix}{error}", key="agent") from None
    vet_cases(suite, variant, entrant.agent, prefix)
    return entrant


def _entrant(suite: Suite, variant: Variant, spec: AgentSpec, site: Workspace) -> Entrant:
    if spec.replay:
        from shiphold.agents.replay import ReplayAgent

        return Entrant(variant, spec, ReplayAgent(suite))
    if spec.command and not (spec.box and spec.box.image) and not suite.settings.hooks.setup:
        site.require_script(spec.command)  # its absence would pass for a crash of the agent
    agent = build_agent(spec, site)
    if spec.box is None:
        return Entrant(variant, spec, agent)
    from shiphold.runner.sandboxed import Sandboxed

    sandboxed = Sandboxed(agent, spec, suite, site)
    return Entrant(variant, spec, sandboxed, sandboxed=sandboxed)


def build_world(suite: Suite, site: Workspace, prefix: str = "") -> World:
    try:
        return World(suite.settings.hooks, site, suite.settings.timeout)
    except ValueError as error:
        raise refuse_at(suite, f"{prefix}{error}", key="hooks") from None


def loaded_files(site: Workspace, specs: Sequence[AgentSpec | Hook]) -> dict[str, str]:
    scripts = [file for spec in specs for file in entry_files(spec, site.folder)]
    files = sorted({*site.code_files(), *scripts})
    return {name_of(file, site.folder): hash_of(file) for file in files}
