"""Refuses agents of which no second version can be run, so that one would meet itself."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from shiphold.gating.baselines.checkout import Checkout
from shiphold.gating.baselines.images import hidden_by_image
from shiphold.gating.baselines.sides import has_code
from shiphold.sandbox.redirect import Redirect, redirect_text
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.suite_file import Variant

_LARGEST_SCRIPT = 2**20
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_IGNORES_ENVIRONMENT = re.compile(r"python[\d.]*(\.exe)?( -[a-zA-Z]+)* -[a-zA-Z]*[IE]")
_LEAVE_OUT = "leave out --against (in the Action, set `against: none`)"
_ONE_URL = (
    "the baseline and the candidate have one URL, so the same server would answer for both. "
    f"Give each a variant with its own URL and {_LEAVE_OUT}, or start the agent with `command`"
)
_NO_COMMIT_NEEDED = (
    "a commit holds no server, so the baseline's URL would be compared with itself. "
    f"To compare the suite's own variants, {_LEAVE_OUT}"
)


def refuse_one_agent(checkout: Checkout, candidates: Sequence[Variant]) -> None:
    baseline = checkout.baseline
    if (address := _address(baseline)) and address in map(_address, candidates):
        has_several = len({*map(_address, checkout.today.variants)}) > 1
        message = _NO_COMMIT_NEEDED if has_several else _ONE_URL
    elif not checkout.path.is_file() and not has_code(baseline):
        message = (
            f"{checkout.path.name} does not exist at {checkout.source.ref} and this agent has no "
            "code, so it would be compared with itself. Give each version a variant and leave out "
            "--against. If the suite was renamed, merge the rename before changing it"
        )
    elif not (message := hidden_by_image(checkout, candidates)):
        return
    raise refuse_at(checkout.today, message, key="agent")


def vet_command(suite: Suite, argv: Sequence[str], site: Workspace, prefix: str) -> None:
    try:
        site.require_runnable(argv)
    except ValueError as error:
        raise refuse_at(suite, f"{prefix}{error}", key="agent") from None
    if _IGNORES_ENVIRONMENT.match(" ".join([Path(argv[0]).name, *argv[1:]])):
        message = "with -I or -E, Python may import the working tree's code. Leave that out"
        raise refuse_at(suite, prefix + message, key="agent")
    if site.redirect and (script := _outside_script_that_leads_back(argv, site.redirect)):
        message = f"{script} has the working tree's path in it. Name the project's own file instead"
        raise refuse_at(suite, prefix + message, key="agent")


def _outside_script_that_leads_back(argv: Sequence[str], redirect: Redirect) -> Path | None:
    """One such as a wrapper on the PATH, which is no part of the commit and cannot be rewritten."""
    program, *rest = redirect.argv(argv)
    for file in (Path(word) for word in (program, *rest) if os.path.isfile(word)):  # noqa: PTH113
        is_outside = file.is_absolute() and not file.resolve().is_relative_to(redirect.target)
        if is_outside and file.stat().st_size < _LARGEST_SCRIPT:
            text = os.fsdecode(file.read_bytes())
            if redirect_text(text, redirect.origin, redirect.target) != text:
                return file
    return None


def _address(variant: Variant) -> tuple[object, ...] | None:
    if not (variant.agent and variant.agent.http and (endpoint := variant.agent.endpoint)):
        return None
    url = urlsplit(endpoint.url)
    host = _THIS_MACHINE[0] if url.hostname in _THIS_MACHINE else url.hostname
    port = url.port or {"http": 80, "https": 443}.get(url.scheme)
    return host, port, url.path.rstrip("/"), url.query
