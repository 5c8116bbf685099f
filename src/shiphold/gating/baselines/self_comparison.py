"""Refuses agents of which no second version can be run, so that one would meet itself."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from shiphold.sandbox import held
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.suite_file import Variant

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_IGNORES_ENVIRONMENT = re.compile(r"python[\d.]*(\.exe)?( -[a-zA-Z]+)* -[a-zA-Z]*[IE]")


def refuse_one_url(suite: Suite, baseline: Variant, candidates: Sequence[Variant]) -> None:
    if (address := _address(baseline)) and address in map(_address, candidates):
        message = (
            "the baseline and the candidate have one URL, so the same server would answer for "
            "both. Give each a variant with its own URL and leave out --against, or start the "
            "agent with `command`"
        )
        raise refuse_at(suite, message, key="agent")


def refuse_one_image(suite: Suite, baseline: Variant, candidates: Sequence[Variant]) -> None:
    agent = baseline.agent
    if not (agent and agent.command and agent.box and agent.box.image):
        return
    has_twin = baseline in (replace(each, name=baseline.name) for each in candidates)
    if has_twin and not _names_own_code(agent.command, suite.folder):
        message = (
            f"the command names no file of the project, so both sides would run the code in the "
            f"image {agent.box.image}. Start the agent from a script beside the suite, or give "
            "each version an image with a tag of its own"
        )
        raise refuse_at(suite, message, key="agent")


def refuse_held_functions(suite: Suite, variants: Sequence[Variant]) -> None:
    names = [variant.agent.python for variant in variants if variant.agent]
    if any(name and name.startswith(f"{held.__name__}:") for name in names):
        message = (
            "with `against` or `isolate` the agent runs in another process, which cannot import "
            "this function. Define it at the top of a module"
        )
        raise refuse_at(suite, message)


def vet_command(suite: Suite, argv: Sequence[str], site: Workspace, prefix: str) -> None:
    if not site.can_run(argv):
        raise refuse_at(suite, f"{prefix}the program `{argv[0]}` was not found", key="agent")
    if _IGNORES_ENVIRONMENT.match(" ".join([Path(argv[0]).name, *argv[1:]])):
        message = "with -I or -E, Python may import the working tree's code. Leave that out"
        raise refuse_at(suite, prefix + message, key="agent")


def _names_own_code(argv: Sequence[object], folder: Path) -> bool:
    """As a script, as a module, or as either within a shell's command."""
    words = [word for word in " ".join(map(str, argv)).split() if word.strip(".")]
    modules = [word.replace(".", "/") for word in words]
    paths = (*words, *modules, *(f"{module}.py" for module in modules))
    return any(os.path.exists(folder / path) for path in paths if not path.startswith("/"))  # noqa: PTH110


def _address(variant: Variant) -> tuple[object, ...] | None:
    if not (variant.agent and variant.agent.http and (endpoint := variant.agent.endpoint)):
        return None
    url = urlsplit(endpoint.url)
    host = _THIS_MACHINE[0] if url.hostname in _THIS_MACHINE else url.hostname
    port = url.port or {"http": 80, "https": 443}.get(url.scheme)
    return host, port, url.path.rstrip("/"), url.query
