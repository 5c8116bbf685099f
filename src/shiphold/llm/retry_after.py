"""How long a provider asks to be left alone."""

import time
from collections.abc import Mapping


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the headers of a response ask for."""
    headers = {str(name).lower(): str(value) for name, value in headers.items()}
    if (milliseconds := _duration(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    wait = headers.get("retry-after", "")
    seconds = _duration(wait)
    return _seconds_until(wait) if seconds is None else seconds


def _duration(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number <= 1e15 else None


def _seconds_until(date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parts = parsedate_tz(date)
        return None if parts is None else max(0.0, mktime_tz(parts) - time.time())
    except (ValueError, OverflowError):
        return None
