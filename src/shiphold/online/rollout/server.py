"""What `shiphold rollout serve` does: it receives measurements, and watches the rollout."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path

import msgspec
from aiohttp import web

from shiphold import values
from shiphold.errors import InputError, ShipholdError, needing_extra
from shiphold.online.rollout.analysis.decision import analyze
from shiphold.online.rollout.analysis.journal import Journal
from shiphold.online.rollout.control.controller import Ticker
from shiphold.online.rollout.evidence import access
from shiphold.online.rollout.evidence.samples import Evidence, Question
from shiphold.online.rollout.evidence.store import Store
from shiphold.online.rollout.plan import Rollout, load_rollout
from shiphold.online.rollout.schema import Source

with needing_extra("online"):
    from shiphold.online.rollout.evidence.receiver import Receiver, bearer

_SHORTEST_TOKEN, _LOOK_SECONDS = 16, 60
_OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}

Tell = Callable[[str], None]


def serve(rollout: Rollout, host: str, port: int, tell: Tell, ticker: Ticker | None = None) -> None:
    """Answer until interrupted. `tell` gets the address, and then each problem."""
    tokens = _tokens(rollout)
    with _listen(host, port) as listener, ExitStack() as stack:
        store = stack.enter_context(access.open_evidence(rollout))
        if not isinstance(store, Store):
            message = f"`shiphold rollout serve` holds the evidence already, on port {store.port}"
            raise InputError(f"{message}. Stop it, or set another `evidence.folder`", rollout.path)
        if tokens:
            store.create()
        host, port = listener.getsockname()[:2]
        app = Receiver(tokens, store.insert, lru_cache(1000)(tell)).application()
        if not rollout.settings.evidence.clickhouse:
            app.add_routes([stack.enter_context(_answering(rollout, store, host, port))])
        if ticker:
            app.router.add_get("/v1/list", partial(_signed_list, ticker.list_file))
        seconds = ticker.seconds if ticker else _LOOK_SECONDS
        for work in (ticker.tick, ticker.stand_in) if ticker else [partial(look, rollout.path)]:
            stack.enter_context(_repeating(partial(work, store.samples), seconds, tell))
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1/metrics"
        web.run_app(app, sock=listener, access_log=None, print=lambda _: tell(link))


def look(path: Path, evidence: Evidence) -> None:
    """With no controller, a step begins when the file is first seen to be at it."""
    rollout, now = load_rollout(path), datetime.now(UTC)
    if rollout.settings.status == "running":
        last = (journal := Journal(rollout)).last(rollout.step)
        journal.add(analyze(rollout, rollout.step, last.began if last else now, now, evidence))


async def _signed_list(file: Path, _: web.Request) -> web.Response:
    if not file.exists():
        raise web.HTTPServiceUnavailable(text="no list has been signed yet")
    headers = {"Cache-Control": "no-store", "Content-Type": "application/jwt"}
    return web.Response(body=file.read_bytes(), headers=headers)


def _tokens(rollout: Rollout) -> Mapping[Source, str]:
    settings = rollout.settings.evidence
    tokens = {
        s: rollout.secret(kept, f"evidence.tokens.{s}") for s, kept in settings.tokens.items()
    }
    if lacking := {each.origin for each in rollout.metrics} - {*tokens, *settings.collector}:
        problem = f"add `{min(lacking)}: {{env: NAME}}` under `evidence.tokens`, to receive it"
    elif any(len(token) < _SHORTEST_TOKEN for token in tokens.values()):
        problem = f"a token needs {_SHORTEST_TOKEN} characters. Make one: openssl rand -hex 24"
    elif len({*tokens.values()}) < len(tokens):
        problem = "the token decides the source, so `gateway` and `eval` need different ones"
    else:
        return tokens
    raise InputError(problem, rollout.path)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        message = f"cannot listen on {host}, port {port}: {error.strerror}"
        raise InputError(f"{message}. Choose another --host or --port") from None


@contextmanager
def _answering(rollout: Rollout, store: Store, host: str, port: int) -> Iterator[web.RouteDef]:
    """Only one process can open the folder, so others put their questions to this one."""
    token, record = secrets.token_urlsafe(24), access.holder_of(rollout)

    async def answer(request: web.Request) -> web.Response:
        if not bearer(request, {"reader": token}):
            raise web.HTTPUnauthorized(text="the token is wrong")
        try:
            question = msgspec.json.decode(await request.read(), type=Question)
            samples = await asyncio.to_thread(store.samples, question)
        except (ShipholdError, *values.NOT_JSON) as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None
        return web.Response(body=msgspec.json.encode(samples), content_type="application/json")

    record.write(access.Holder(host=_OWN_ADDRESS.get(host, host), port=port, token=token))
    try:
        yield web.post(access.QUESTIONS, answer)
    finally:
        record.path.unlink(missing_ok=True)


@contextmanager
def _repeating(work: Callable[[], None], seconds: float, tell: Tell) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            try:
                work()
            except Exception as error:  # a watch that ended would miss the next breach
                tell(f"Failed, and tried again in {seconds:g} s: {error}")
            stop.wait(seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
