"""The outcome that the text of an error stands for. Logs keep nothing better."""

import re

from shiphold.exchange import Outcome, outcome_of_status

_STATUS = re.compile(r"(?:Error code:|API error:|HTTP|status_code:) ([45]\d\d)\b")
_SIGNS = {
    Outcome.HARNESS_ERROR: r"^Cancelled(Error)?\b|^Aborted: |^Evaluation exceeded max duration",
    Outcome.RATE_LIMITED: r"\bRateLimitError\b|\bThrottlingException\b|\bRate limit exceeded\b",
    Outcome.AUTH_ERROR: r"\b(Authentication|PermissionDenied)Error\b|\bAPI key is not set\b",
    Outcome.PROVIDER_ERROR: r"(APIConnection|InternalServer|Overloaded|ServiceUnavailable)Error",
    Outcome.TIMEOUT: r"Timeout(Error|Exception)?[:( )]|\btimed out\b",
    Outcome.BUDGET_EXCEEDED: r"^UsageLimitExceeded\b",
    Outcome.NO_OUTPUT: r"^No output$",
}


def outcome_of_error(message: str) -> Outcome:
    """Any doubt makes it a crash, which counts against the agent, where a gap would not."""
    headline = message[:500].partition("\n")[0]
    if found := _STATUS.search(headline):
        status = int(found[1])
        is_bad_request = status < 500 and outcome_of_status(status) is Outcome.PROVIDER_ERROR
        return Outcome.CRASHED if is_bad_request else outcome_of_status(status)
    named = (outcome for outcome, sign in _SIGNS.items() if re.search(sign, headline))
    return next(named, Outcome.CRASHED)
