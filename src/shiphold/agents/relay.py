"""The host's end of a sandbox's only way out: it passes requests to one endpoint."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
from aiohttp import web
from msgspec.structs import replace
from multidict import CIMultiDict
from yarl import URL

from shiphold.llm.client import open_session
from shiphold.llm.route import route_to
from shiphold.suite.schema.endpoint import Endpoint

MAX_REQUEST_BYTES = 64 * 2**20

_KEY_HEADERS = ("X-Api-Key", "X-Goog-Api-Key", "Api-Key")
_OF_ONE_HOP = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
    *("host", "content-length", "proxy-authorization", "forwarded", "x-forwarded-host"),
}


class Relay:
    """Raises ValueError when no request could be sent to the endpoint."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._route = route_to(replace(endpoint, api_key_env=None))
        del self._route.headers["Content-Type"]
        keyed = route_to(Endpoint(url=endpoint.url, api_key_env=endpoint.api_key_env))
        self._bearer = keyed.headers.get("Authorization")

    @asynccontextmanager
    async def listening(self, socket: Path) -> AsyncIterator[None]:
        server = web.Server(
            self._answer, access_log=None, handler_cancellation=True, auto_decompress=False
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        self._session = open_session(auto_decompress=False, skip_auto_headers=["Accept-Encoding"])
        async with self._session:
            try:
                await web.UnixSite(runner, socket).start()
                socket.chmod(0o666)  # the folder that it is in keeps others out
                yield
            finally:
                await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        is_below = request.path.startswith("/") and not (
            ".." in request.path or "%" in request.path
        )
        if not is_below or request.method == "TRACE":  # which would echo the key
            return web.Response(status=403, text="only the configured endpoint can be reached")
        body = await request.clone(client_max_size=MAX_REQUEST_BYTES).read()
        answer = web.StreamResponse()
        try:
            async with self._session.request(
                request.method,
                self._address(request.rel_url),
                data=body or None,
                headers=self._headers(request.headers),
                proxy=self._route.proxy,
                allow_redirects=False,
            ) as upstream:
                await _pour(upstream, answer, request)
        except (aiohttp.ClientError, OSError) as error:
            if not answer.prepared:
                return web.Response(status=502, text=self._route.no_answer(error))
            if request.transport:  # so that half an answer does not pass for a whole one
                request.transport.close()
        return answer

    def _address(self, asked: URL) -> URL:
        base = self._route.url
        path = base.raw_path if asked.path == "/" else base.raw_path.rstrip("/") + asked.raw_path
        return base.with_path(path, encoded=True).with_query(asked.query).update_query(base.query)

    def _headers(self, sent: Mapping[str, str]) -> CIMultiDict[str]:
        """The key goes wherever the client put its stand-in."""
        headers = _passed_on(sent)
        if self._bearer:
            used = [name for name in _KEY_HEADERS if name in headers]
            headers.update(dict.fromkeys(used, self._bearer.removeprefix("Bearer ")))
            if "Authorization" in headers or not used:
                headers["Authorization"] = self._bearer
        headers.update(self._route.headers)
        return headers


async def _pour(
    upstream: aiohttp.ClientResponse, answer: web.StreamResponse, request: web.BaseRequest
) -> None:
    answer.set_status(upstream.status)
    answer.headers.extend(_passed_on(upstream.headers))
    await answer.prepare(request)
    async for chunk in upstream.content.iter_any():
        await answer.write(chunk)


def _passed_on(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict(pair for pair in headers.items() if pair[0].lower() not in _OF_ONE_HOP)
