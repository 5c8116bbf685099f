"""A suite that has been read and found sound."""

from pathlib import Path

from msgspec import Struct

from shiphold.suite.schema.check import Check
from shiphold.suite.schema.declared import Category, CoverageList, FailureMode, Inventory, Rule
from shiphold.suite.schema.simulator import Simulator
from shiphold.suite.schema.suite_file import Case, Settings, Variant
from shiphold.values import fingerprint


class Suite(Struct, frozen=True, kw_only=True):
    path: Path
    """As the user gave it."""
    folder: Path
    """Absolute. Paths and modules start here."""
    files: tuple[Path, ...]
    """The suite file, every file of cases and that of the standard, absolute."""
    name: str
    cases: tuple[Case, ...]
    checks: tuple[Check, ...]
    variants: tuple[Variant, ...]
    baseline: str
    settings: Settings
    inventory: Inventory = Inventory()
    categories: dict[str, Category] = {}
    failure_modes: dict[str, FailureMode] = {}
    coverage: CoverageList | None = None
    standard: tuple[Rule, ...] = ()
    """With the rules that were accepted in review."""
    standard_file: Path | None = None
    absent_holdout: tuple[str, ...] = ()
    """The paths under `holdout` that match no file here."""
    unaccepted: tuple[Case, ...] = ()
    """Synthetic cases that nobody has accepted. They are not among `cases`."""
    simulator: Simulator | None = None
    """The one that was chosen for a run."""

    @property
    def standard_hash(self) -> str | None:
        rules = sorted((rule.text, sorted(rule.categories)) for rule in self.standard)
        return fingerprint(rules) if rules else None

    def secret_sources(self) -> list[str | Path]:
        """The variables that the suite says hold secrets, and where its `.env` files may be."""
        from shiphold.suite.judges import backends_of  # which imports this module

        agents = [variant.agent for variant in self.variants if variant.agent]
        boxes = [agent.box for agent in agents if agent.box]
        endpoints = [e for e in (*(a.endpoint for a in agents), *(b.endpoint for b in boxes)) if e]
        endpoints += self.settings.simulators
        keys = [
            name for e in endpoints for name in (e.api_key_env, *e.headers_env.values()) if name
        ]
        of_judges = [name for backend in backends_of(self) for name in backend.secret_names]
        of_boxes = [name for box in boxes for name in box.secrets_env]
        of_tools = [name for names in self.inventory.tools.values() for name in names]
        named = *self.settings.secrets_env, *keys, *of_judges, *of_boxes, *of_tools
        return [*named, self.folder, Path()]
