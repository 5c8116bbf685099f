"""First drafts of a suite's inventory, failure mode and coverage list."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from shiphold.drafting.survey import MOST_TOOLS
from shiphold.records.traffic.trace import Trace
from shiphold.suite.declared import check_names
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import SITUATIONS, CoverageList, FailureMode, Inventory

_MESSAGE, _DATA = "a user's message", "a call with data"


def draft_design(
    suite: Suite, traces: Iterable[Trace], tools: Iterable[str], redact: Callable[[str], str]
) -> dict[str, Any]:
    """The coverage list has only tools that were on offer: calls are what the cases are made of."""
    triggers: set[str] = set()
    offered: set[str] = set()
    for trace in traces:
        triggers.add(_MESSAGE if trace.input is None else _DATA)
        offered.update(tool.name for tool in trace.tools if len(offered) < MOST_TOOLS)
    entries = tuple(sorted({*map(redact, filter(None, offered))})) or SITUATIONS
    source = "the tools that the agent is offered" if offered else "shiphold's list of situations"
    checks = sorted({name for case in suite.cases for name in check_names(case, ())})
    mode = FailureMode("It does not do what the case expects", tuple(checks), draft=True)
    return {
        "inventory": Inventory(
            triggers=(*sorted(triggers),), tools=dict.fromkeys(tools, ()), draft=True
        ),
        "failure_modes": {"wrong_outcome": mode},
        "coverage": CoverageList(entries, source, date.today().isoformat(), draft=True),
    }
