"""The version that drift watches, and a run of it."""

from pathlib import Path

from shiphold.errors import InputError
from shiphold.gating.baselines.alias import rebuilt
from shiphold.gating.existing.parts import Run
from shiphold.gating.existing.replays import refuse_replays
from shiphold.gating.loop import Watcher, play
from shiphold.gating.options import Options
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import VariantInfo
from shiphold.records.registry.releases import Releases
from shiphold.runner.conditions import agent_differences, version_id
from shiphold.runner.eval_files import name_of
from shiphold.suite.load import load_suite
from shiphold.suite.simulators import simulators_to_play

ALIAS = "production"


class Released:
    """What `production` points to, or else the suite's baseline variant."""

    def __init__(self, suite_file: Path) -> None:
        self.suite = load_suite(suite_file)
        releases = Releases(suite_file)
        if flaws := releases.verify().flaws:
            message = f"{flaws[0].message}, so the log is no evidence. Restore it from git"
            raise InputError(message, releases.log.path, flaws[0].line)
        self.log, self._registry = releases.log, releases.registry
        self._simulators = simulators_to_play(releases.written)
        self._version = releases.current(ALIAS)
        self.name = self._version.name if self._version else self.suite.baseline

    def play(self, watcher: Watcher | None, simulator: str | None = None, **given: object) -> Run:
        """With this simulated user if the suite still has it, and else with its first."""
        given["simulator"] = simulator if simulator in self._simulators else self._simulators[0]
        ref, variant = rebuilt(self.suite.path, ALIAS) if self._version else (None, self.name)
        who = {"against": ref, "baseline": variant} if ref else {"variant": variant}
        card = play("run", self.suite.path, Options.parse(given | who), watcher)
        return Run.at(RunFolder.require(card.run or ""))

    def variant_in(self, run: Run) -> str:
        manifest, variants = run.manifest, run.manifest.conditions.variants
        if manifest.suite != self.suite.name:
            raise InputError(f"this is a run of {manifest.suite}, another suite", run.folder.path)
        if manifest.command != "run" or not manifest.has_agent:
            message = "only `shiphold run` makes trials that were not chosen for their results"
            raise InputError(f"{message}. Leave out --run", run.folder.path)
        for name, info in variants.items():
            if self._is(name, info):
                refuse_replays({name: info}, "watched for drift")
                return name
        message = f"the released version, {self.name}, is not in this run. Leave out --run"
        raise InputError(message, run.folder.path)

    def _is(self, name: str, info: VariantInfo) -> bool:
        if self._version is None:
            return name == self.name
        return self._version.build is not None and not agent_differences(self._version.build, info)

    def annotate(self, status: str) -> None:
        if self._version:
            self._registry.annotate(self._version, {"drift": status})

    def id_of(self, info: VariantInfo) -> str:
        return self._version.id if self._version else version_id(info)

    def place_of(self, run: Run) -> str:
        return name_of(run.folder.path.resolve(), self.suite.folder)
