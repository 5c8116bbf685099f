"""A replay shows how the checks grade the past. It measures no agent, so it can ship none."""

from collections.abc import Mapping

from shiphold.agents.replay import ReplayAgent
from shiphold.errors import InputError
from shiphold.gating.options import Options
from shiphold.records.caveat import Caveat
from shiphold.records.manifest import Command, Manifest, Repeats, VariantInfo
from shiphold.records.table import Table
from shiphold.runner.rig import Rig

_KIND = "replay"
_GO_LIVE = "run your own agent: name it in `agent:`, and leave out --replay"


def within_recordings(repeats: Repeats, command: Command, rig: Rig, options: Options) -> Repeats:
    """The rounds that were recorded, unless the caller asks for a number. A gate is refused."""
    replayed = [name for name, entrant in rig.entrants.items() if entrant.spec.kind == _KIND]
    if replayed and command == "gate":
        message = f"`{replayed[0]}` is a replay, which measures no agent, so it cannot be gated"
        raise InputError(f"{message}. Use `shiphold run`, or {_GO_LIVE}", rig.suite.path)
    if options.exact_repeats or options.max_repeats:
        return repeats
    agents = (entrant.agent for entrant in rig.entrants.values())
    recorded = [agent.rounds for agent in agents if isinstance(agent, ReplayAgent)]
    return Repeats.exactly(min(repeats.max, *recorded)) if recorded else repeats


def note_replays(manifest: Manifest, table: Table) -> None:
    for name in replays_among(manifest.conditions.variants):
        if name in table.variants:
            message = f"{name} replays recordings, and measures no live agent"
            table.variants[name].caveats.append(Caveat(name, "replayed", message, _GO_LIVE))


def replays_among(variants: Mapping[str, VariantInfo]) -> list[str]:
    return [name for name, info in variants.items() if info.kind == _KIND]


def refuse_replays(variants: Mapping[str, VariantInfo], doing: str) -> None:
    if names := replays_among(variants):
        message = f"`{names[0]}` is a replay, which measures no agent, so it cannot be {doing}"
        raise InputError(f"{message}. Run a live agent, or see one replay with `shiphold report`")
