"""Mistakes in a suite's agents that are refused before any call is made."""

from collections.abc import Iterator, Sequence

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.agents.template import fields_used
from shiphold.exchange import Request, Turn
from shiphold.runner.eval_files import name_of
from shiphold.runner.identity import among, matching
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.agent import HttpApi
from shiphold.suite.schema.suite_file import Case, Variant
from shiphold.vcs.git import Repository

_DIFFERENCES = ("model", "params")
_NEEDS_SANDBOX = (
    "a repository case needs an agent in a sandbox, such as `{command: [...], sandbox: true}`"
)


def vet_cases(suite: Suite, variant: Variant, agent: Agent, prefix: str) -> None:
    """Refuse a case that could never be put to this agent. `prefix` starts the message."""
    for case in suite.cases:
        try:
            if case.repo and not (variant.agent and variant.agent.box):
                raise ValueError(_NEEDS_SANDBOX)
            for request in _requests(variant, case):
                agent.vet(request)
        except ValueError as error:
            raise refuse_at(suite, f"{prefix}{error}", case=str(case.id)) from None


def _requests(variant: Variant, case: Case) -> Iterator[Request]:
    """Those of an attempt, as far as they are known before the agent answers."""
    name, model, params = variant.name, variant.model, variant.params
    history: tuple[Turn, ...] = ()
    for given in (case.input, *case.followups, *["a simulated message"] * bool(case.user)):
        yield Request(str(case.id), 0, 1, name, model, params, given, history, case.state, "")
        history += (Turn(given, ""),)


def vet_sources(suite: Suite) -> None:
    """A pattern that watches nothing would let every change pass as no change."""
    if not suite.settings.sources:
        return
    repository = Repository.around(suite.folder)
    root = repository.root if repository else suite.folder
    known = {*repository.tracked_files(), *repository.untracked()} if repository else None
    for pattern in suite.settings.sources:
        names = {name_of(file, root) for file in matching(pattern, suite.folder)}
        if not names or (known is not None and not among(known, names)):
            message = (
                f"`{pattern}` in `sources` matches no file{' that git sees' if names else ''}. "
                f"Give a file, a folder or a pattern such as `src/**`, starting from {suite.folder}"
            )
            raise refuse_at(suite, message, key="sources")


def vet_variants(suite: Suite, variants: Sequence[Variant]) -> None:
    """Refuse variants that the agent could not tell apart, or a candidate would ship untried."""
    if suite.settings.hooks.seed:  # it is told everything, and may configure the agent
        return
    first_like: dict[str, Variant] = {}
    for variant in variants:
        other = first_like.setdefault(_as_sent(variant), variant)
        if unsent := [key for key in _DIFFERENCES if getattr(other, key) != getattr(variant, key)]:
            raise refuse_at(
                suite,
                f"{other.name} and {variant.name} differ in `{unsent[0]}`, which this agent is "
                "never sent. Use `io: json`, name it in `body`, or give each its own `agent`",
                key="variants",
            )


def _as_sent(variant: Variant) -> str:
    spec, whole = variant.agent, {key: getattr(variant, key) for key in _DIFFERENCES}
    if spec and spec.io == "text":
        return values.fingerprint(spec)
    if spec and isinstance(spec.http, HttpApi) and spec.http.body is not None:
        used = fields_used(spec.http.body)
        whole = {key: x for key, x in (whole | {"variant": variant.name}).items() if key in used}
    return values.fingerprint((spec, whole))
