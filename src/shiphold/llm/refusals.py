"""Whose failure a provider's error is. Providers share no codes, so its words decide too."""

import re

from shiphold.exchange import Outcome, outcome_of_status

_NO_ACCESS = re.compile(
    r"insufficient_quota|spend_limit_reached|credit balance is too low|API key not valid"
    r"|Quota exceeded\. Check your plan"
)
"""Sent as 400 or 429, though no wait would mend it."""
_TOO_LONG = re.compile(
    r"context[_ ]length[_ ]exceeded|maximum (context|prompt) length|(prompt|input) is too long"
    r"|exceeds?[_ ](the )?(available )?context[_ ](size|window|limit)|request_too_large"
    r"|out of room in the model's context|exceeds the maximum number of tokens allowed"
    r"|input tokens exceed the configured limit",
    re.I,
)
_FILTERED = re.compile(
    r"content_filter|(content|misalignment)_policy_violation|invalid_prompt|was flagged for"
)
_ABOUT_THE_REQUEST = (None, 400, 413)
_PAYMENT_REQUIRED = 402
_SEARCHED = 2**14


def outcome_of_refusal(status: int | None, message: str) -> Outcome:
    """`status` is None for an error that came inside a successful response.

    A conversation that grew too long, or that a filter stopped, is the agent's doing. To retry it
    would give the agent another chance.
    """
    message = message[:_SEARCHED]
    if status == _PAYMENT_REQUIRED or _NO_ACCESS.search(message):
        return Outcome.AUTH_ERROR
    if status in _ABOUT_THE_REQUEST and _TOO_LONG.search(message):
        return Outcome.BUDGET_EXCEEDED
    if status in _ABOUT_THE_REQUEST and _FILTERED.search(message):
        return Outcome.NO_OUTPUT
    return outcome_of_status(status or 0)
