"""Variants that differ in the suite, and that the agent could not tell apart."""

from collections.abc import Sequence

from shiphold import values
from shiphold.agents.template import fields_used
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.agent import HttpApi
from shiphold.suite.schema.suite_file import Variant

_DIFFERENCES = ("model", "params")


def refuse_unsent_differences(suite: Suite, variants: Sequence[Variant]) -> None:
    """The baseline would be compared with itself, and the candidate would ship untried."""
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
