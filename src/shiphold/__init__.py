"""Is the candidate at least as good as what runs today? Ship, hold or block."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shiphold.version import __version__

if TYPE_CHECKING:
    from shiphold.api import compare, gate, regrade, report, run
    from shiphold.checks.trial import Checked, Trial
    from shiphold.errors import InputError, NotRecorded, ShipholdError
    from shiphold.exchange import Outcome, Reply, Request, ToolCall, Usage, current_trial
    from shiphold.gating.existing.grade import grade
    from shiphold.planning.build import plan
    from shiphold.records.traffic.fakes import recorded_result
    from shiphold.render.files import write_html
    from shiphold.scorecard.model import Scorecard

__all__ = [
    "Checked",
    "InputError",
    "NotRecorded",
    "Outcome",
    "Reply",
    "Request",
    "Scorecard",
    "ShipholdError",
    "ToolCall",
    "Trial",
    "Usage",
    "__version__",
    "compare",
    "current_trial",
    "gate",
    "grade",
    "plan",
    "recorded_result",
    "regrade",
    "report",
    "run",
    "write_html",
]

# Searched in this order, lightest first, so `import shiphold` costs an agent next to nothing.
_HOMES = (
    "errors",
    "exchange",
    "records.traffic.fakes",
    "checks.trial",
    "api",
    "gating.existing.grade",
    "planning.build",
    "render.files",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'shiphold' has no attribute {name!r}")
    modules = (import_module(f"shiphold.{home}") for home in _HOMES)
    value = globals()[name] = next(getattr(m, name) for m in modules if hasattr(m, name))
    return value
