"""Coding agents' CLIs, run in a sandbox."""

from shiphold.agents.harness.claude import Claude
from shiphold.agents.harness.cli import Cli
from shiphold.agents.harness.codex import Codex
from shiphold.agents.harness.gemini import Gemini

CLIS: dict[str, type[Cli]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
}
