"""POSTs JSON to one endpoint. Timeouts, retries and limits are the caller's business."""

from collections.abc import Callable, Mapping
from typing import Any

import aiohttp
from msgspec import Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.exchange import MAX_REPLY_BYTES, TOO_CROWDED, TOO_LARGE, Outcome, Reply, failed
from shiphold.llm.pace import retry_after
from shiphold.llm.route import Route


class Response(Struct, frozen=True, gc=False):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def refusal(self, outcome: Outcome) -> Reply:
        """The failure that an error status stands for."""
        hint = " (redirects are not followed: correct `url`)" if 300 <= self.status < 400 else ""
        return failed(outcome, f"HTTP {self.status}{hint}: {self.text.strip() or 'no body'}")


class Client:
    """Opens its connections on the first call, so it can be built outside an event loop."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._session: aiohttp.ClientSession | None = None

    async def post(self, payload: object, read: Callable[[Response], Reply]) -> Reply:
        """Send the payload and `read` the response. A failure comes back as a reply too."""
        try:
            response = await self._send(values.encode(payload))
        except (aiohttp.ClientError, OSError) as error:
            return failed(Outcome.PROVIDER_ERROR, self._route.no_answer(error))
        if response is None:
            return TOO_LARGE
        if values.is_crowded(response.body):
            return TOO_CROWDED
        reply = read(response)
        return reply if reply.outcome is Outcome.OK else self._annotate(reply, response)

    async def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()

    async def _send(self, data: bytes) -> Response | None:
        """The response, or None when it is too large to keep."""
        if self._session is None:
            self._session = open_session()
        route = self._route
        # Headers go with each request: a session's own would be shown to a proxy on CONNECT.
        async with self._session.post(
            route.url, data=data, headers=route.headers, proxy=route.proxy, allow_redirects=False
        ) as response:
            body = await _read_bounded(response.content)
            return None if body is None else Response(response.status, response.headers, body)

    def _annotate(self, reply: Reply, response: Response) -> Reply:
        wait = retry_after(response.headers)
        return replace(
            reply,
            error=reply.error and self._route.redact(reply.error),
            retry_after=reply.retry_after if wait is None else wait,
        )


def open_session(**options: Any) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        **options,
    )


async def _read_bounded(stream: aiohttp.StreamReader) -> bytes | None:
    chunks, size = [], 0
    while chunk := await stream.readany():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            return None
        chunks.append(chunk)
    return b"".join(chunks)
