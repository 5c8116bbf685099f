"""OTLP/HTTP for metrics, as the protocol's specification has it."""

import asyncio
import gzip
import hmac
import io
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as otlp

from shiphold import values
from shiphold.errors import ShipholdError
from shiphold.online.rollout.evidence import otlp_json
from shiphold.online.rollout.evidence.points import Batch, Point
from shiphold.online.rollout.schema import Source
from shiphold.wording import clip

MAX_BODY = 20 * 2**20
MAX_WAITING_BYTES = 4 * MAX_BODY
JSON, PROTOBUF = "application/json", "application/x-protobuf"
_DECODERS = {JSON: otlp_json.decode, PROTOBUF: otlp.ExportMetricsServiceRequest.FromString}

T = TypeVar("T")


class _Failure(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def bearer(request: web.Request, tokens: Mapping[T, str]) -> T | None:
    """Whose token the request carries. Each is compared, in constant time."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    given = token.strip().encode(errors="replace")
    found = [who for who, own in tokens.items() if hmac.compare_digest(given, own.encode())]
    return found[0] if found and scheme.lower() == "bearer" else None


class Receiver:
    def __init__(
        self,
        tokens: Mapping[Source, str],
        insert: Callable[[Sequence[Point]], None],
        tell: Callable[[str], None],
    ) -> None:
        self._tokens, self._insert, self._tell = tokens, insert, tell
        self._decoding, self._writing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._turn = asyncio.Lock()
        self._group: tuple[list[Point], asyncio.Task[None]] | None = None
        self._waiting_bytes = 0

    def application(self) -> web.Application:
        # A body is unpacked here, after the token is checked and within the limit.
        app = web.Application(client_max_size=MAX_BODY, handler_args={"auto_decompress": False})
        app.router.add_post("/v1/metrics", self._export)
        app.router.add_post("/v1/{signal:traces|logs}", _other_signal)
        return app

    async def _export(self, request: web.Request) -> web.Response:
        try:
            batch = await self._receive(request)
        except _Failure as failure:
            self._tell(f"Answered {failure.status}: {failure}")
            return _reply(request, Status(message=str(failure)), failure.status)
        response = otlp.ExportMetricsServiceResponse()
        if batch.refused:
            reasons = [reason for reason, _ in batch.refused.most_common(5)]
            response.partial_success.rejected_data_points = batch.refused.total()
            response.partial_success.error_message = "; ".join(reasons)
            for reason in reasons:  # SDKs tend to drop a partial success unread
                self._tell(f"Refused points: {reason}")
        return _reply(request, response, 200)

    async def _receive(self, request: web.Request) -> Batch:
        if (source := bearer(request, self._tokens)) is None:
            raise _Failure(401, "send a valid token as `Authorization: Bearer TOKEN`")
        encoding = request.headers.get("Content-Encoding", "identity").lower()
        if request.content_type not in _DECODERS or encoding not in ("identity", "gzip"):
            raise _Failure(415, f"send {PROTOBUF} or {JSON}, plain or with gzip")
        if self._waiting_bytes > MAX_WAITING_BYTES:
            raise _Failure(503, "too many points wait to be stored")
        body = await _read(request, encoding == "gzip")
        self._waiting_bytes += len(body)
        try:
            decoded = self._decoding.submit(_decode, body, request.content_type, source)
            batch = await asyncio.wrap_future(decoded)
            if batch.points:
                await self._store(batch.points)
        except ShipholdError as error:
            raise _Failure(503, str(error)) from None
        finally:
            self._waiting_bytes -= len(body)
        return batch

    async def _store(self, points: list[Point]) -> None:
        """Requests that come during one insert share the next, since ClickHouse wants few."""
        if self._group is None:
            gathered: list[Point] = []
            self._group = gathered, asyncio.create_task(self._write(gathered))
        self._group[0].extend(points)
        await asyncio.shield(self._group[1])

    async def _write(self, points: list[Point]) -> None:
        async with self._turn:
            self._group = None
            await asyncio.wrap_future(self._writing.submit(self._insert, points))


async def _other_signal(request: web.Request) -> web.Response:
    """An SDK that is given one endpoint sends all its signals there."""
    return _reply(request, Status(message="only metrics are taken here, at /v1/metrics"), 404)


async def _read(request: web.Request, is_gzipped: bool) -> bytes:
    too_large = _Failure(413, f"a request holds at most {MAX_BODY >> 20} MiB, also unpacked")
    try:
        body = await request.read()
        if is_gzipped:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY + 1)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (OSError, EOFError, zlib.error):
        raise _Failure(400, "the body is cut off, or is not gzip as its header says") from None
    if len(body) > MAX_BODY:
        raise too_large
    return body


def _decode(body: bytes, content_type: str, source: Source) -> Batch:
    try:
        return Batch(_DECODERS[content_type](body), source, time.time_ns())
    except (DecodeError, OverflowError, *values.NOT_JSON) as error:
        raise _Failure(400, f"this is no OTLP export of metrics: {clip(str(error), 200)}") from None


def _reply(request: web.Request, message: Message, status: int) -> web.Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(status)
    kind, body = PROTOBUF, message.SerializeToString()
    if request.content_type == JSON:
        kind, body = JSON, json_format.MessageToJson(message, indent=None).encode()
    return web.Response(body=body, status=status, headers=headers, content_type=kind)
