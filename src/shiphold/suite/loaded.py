"""A suite that has been read and found sound."""

from pathlib import Path

from msgspec import Struct

from shiphold.suite.check_schema import Check
from shiphold.suite.schema import Case, Settings, Variant


class Suite(Struct, frozen=True, kw_only=True):
    path: Path
    """As the user gave it."""
    folder: Path
    """Absolute. Paths and modules start here."""
    files: tuple[Path, ...]
    """The suite file and every file of cases, absolute."""
    name: str
    cases: tuple[Case, ...]
    checks: tuple[Check, ...]
    variants: tuple[Variant, ...]
    baseline: str
    settings: Settings

    def secret_names(self) -> list[str]:
        """The environment variables that the suite says hold secrets."""
        endpoints = [
            e for variant in self.variants if variant.agent and (e := variant.agent.endpoint)
        ]
        keys = [
            name for e in endpoints for name in (e.api_key_env, *e.headers_env.values()) if name
        ]
        return [*self.settings.secrets_env, *keys]
