"""Is the candidate at least as good as what runs today? Ship, hold or block."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shiphold.errors import InputError as InputError
    from shiphold.exchange import Reply as Reply
    from shiphold.exchange import Request as Request
    from shiphold.exchange import ToolCall as ToolCall
    from shiphold.exchange import Usage as Usage
    from shiphold.exchange import current_trial as current_trial

__version__ = "0.1.0"

# Each name is imported when first used, so `import shiphold` costs an agent nothing.
_HOMES = {
    "InputError": "errors",
    "Reply": "exchange",
    "Request": "exchange",
    "ToolCall": "exchange",
    "Usage": "exchange",
    "current_trial": "exchange",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shiphold' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"shiphold.{_HOMES[name]}"), name)
    return value
