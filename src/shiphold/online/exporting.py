"""Sends gauge points to a collector, as OTLP/HTTP in JSON."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct
from yarl import URL

from shiphold import values
from shiphold.errors import InputError
from shiphold.exchange import Outcome, Reply, failed
from shiphold.formats.text import read_text
from shiphold.llm.client import Client, Response
from shiphold.llm.pace import LONGEST_PAUSE, backoff
from shiphold.llm.route import route_to
from shiphold.llm.wire import Dialect, Json
from shiphold.records.privacy.secrets import Secrets
from shiphold.sandbox.loop import run_to_end, unless_interrupted
from shiphold.suite.schema.endpoint import Endpoint
from shiphold.version import __version__
from shiphold.wording import clip

PATH = "/v1/metrics"
_BATCH, _TRIES, _SECONDS = 2000, 3, 30
_PASSING = (429, 502, 503, 504)
"""The statuses after which OTLP lets a client try again."""


class Point(Struct, frozen=True, gc=False):
    metric: str
    value: float
    seconds: float | None
    attributes: Mapping[str, str]


class Exported(Struct):
    points: int = 0
    """Those that the collector took."""
    error: str | None = None


class Collector:
    def __init__(self, url: str, token_file: Path | None) -> None:
        self._token = _token_in(token_file) if token_file else None
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            path = "" if URL(url).path.endswith(PATH) else PATH
            self._client = Client(route_to(Endpoint(url=url), Dialect(path, headers)))
        except ValueError:
            fix = "Give one like https://host:4318, with the token in --otlp-token-file"
            raise InputError(f"--otlp is not an address that can be used. {fix}") from None

    def send(self, points: Iterable[Point]) -> Exported:
        exported = Exported(error="interrupted")
        run_to_end(lambda stop: unless_interrupted(self._send(iter(points), exported), stop))
        if error := exported.error:
            error = error.replace(self._token, "[token]") if self._token else error
            exported.error = clip(Secrets().scrub_text(error), 300)
        return exported

    async def _send(self, points: Iterator[Point], exported: Exported) -> None:
        error = None
        try:
            while not error and (batch := list(islice(points, _BATCH))):
                if not (error := await self._post(batch)):
                    exported.points += len(batch)
        finally:
            await self._client.close()
        exported.error = error

    async def _post(self, batch: Sequence[Point]) -> str | None:
        if any(point.seconds is None for point in batch):
            return "a session has no pair with a `time`, which its points need"
        for attempt in range(1, _TRIES + 1):
            reply = failed(Outcome.PROVIDER_ERROR, f"no answer within {_SECONDS} s")
            with suppress(TimeoutError):
                reply = await asyncio.wait_for(self._client.post(_body(batch), _read), _SECONDS)
            if reply.outcome is not Outcome.PROVIDER_ERROR or attempt == _TRIES:
                break
            await asyncio.sleep(min(reply.retry_after or backoff(attempt), LONGEST_PAUSE))
        return reply.error


def _token_in(file: Path) -> str:
    token = read_text(file).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InputError("this is not a token. Put the token alone in the file, on one line", file)
    return token


def _read(response: Response) -> Reply:
    if not response.ok:
        may_pass = response.status in _PASSING
        return response.refusal(Outcome.PROVIDER_ERROR if may_pass else Outcome.HARNESS_ERROR)
    with suppress(LookupError, *values.NOT_JSON):
        if int(values.decode(response.body)["partialSuccess"]["rejectedDataPoints"]):
            return failed(Outcome.HARNESS_ERROR, f"points were rejected: {response.text}")
    return Reply()


def _body(points: Sequence[Point]) -> Json:
    gauges = defaultdict(list)
    for point in points:
        time = str(round((point.seconds or 0) * 1e6) * 1000)
        gauges[point.metric].append(
            {"timeUnixNano": time, "asDouble": point.value, **_attributes(point.attributes)}
        )
    metrics = [{"name": name, "gauge": {"dataPoints": own}} for name, own in gauges.items()]
    scoped = {"scope": {"name": "shiphold", "version": __version__}, "metrics": metrics}
    resource = _attributes({"service.name": "shiphold"})
    return {"resourceMetrics": [{"resource": resource, "scopeMetrics": [scoped]}]}


def _attributes(texts: Mapping[str, str]) -> Json:
    return {"attributes": [{"key": k, "value": {"stringValue": v}} for k, v in texts.items()]}
