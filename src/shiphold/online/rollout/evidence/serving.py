"""The one process that receives measurements, answers for the store, and runs periodic work."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import msgspec
from aiohttp import web

from shiphold import values
from shiphold.errors import InputError, ShipholdError, needing_extra
from shiphold.online.rollout.evidence import access
from shiphold.online.rollout.evidence.model import Evidence, Question
from shiphold.online.rollout.evidence.store import Store
from shiphold.online.rollout.schema import Rollout, Source

with needing_extra("online"):
    from shiphold.online.rollout.evidence.receiver import MAX_BODY, Receiver, bearer

_SHORTEST_TOKEN = 16
_OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}

Tell = Callable[[str], None]


class Periodic(msgspec.Struct, frozen=True):
    """Blocking work, done at the start and again `seconds` after each end."""

    seconds: float
    work: Callable[[Evidence], object]


def serve(
    rollout: Rollout,
    host: str,
    port: int,
    announce: Tell,
    routes: Sequence[web.RouteDef] = (),
    tasks: Sequence[Periodic] = (),
) -> None:
    """Answer until interrupted. `announce` is told the address, and then each problem."""
    tokens = _tokens(rollout)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        store = stack.enter_context(access.open_evidence(rollout))
        if not isinstance(store, Store):
            message = f"`shiphold rollout serve` holds the evidence already, on port {store.port}"
            raise InputError(f"{message}. Stop it, or set another `evidence.folder`", rollout.path)
        host, port = listener.getsockname()[:2]
        app = application(Receiver(tokens, store.insert, lru_cache(1000)(announce)))
        app.add_routes(routes)
        if not rollout.settings.evidence.clickhouse:
            app.add_routes([stack.enter_context(_answering(rollout, store, host, port))])
        for task in tasks:
            stack.enter_context(_repeating(task, store, announce))
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1/metrics"
        web.run_app(app, sock=listener, access_log=None, print=lambda _: announce(link))


def application(receiver: Receiver) -> web.Application:
    # The receiver unpacks a body itself, after the token is checked and within its limit.
    app = web.Application(client_max_size=MAX_BODY, handler_args={"auto_decompress": False})
    app.router.add_post("/v1/metrics", receiver.export)
    return app


def _tokens(rollout: Rollout) -> Mapping[Source, str]:
    settings = rollout.settings.evidence
    tokens = {source: access.read_secret(rollout, own) for source, own in settings.tokens.items()}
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
def _repeating(task: Periodic, evidence: Evidence, tell: Tell) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            try:
                task.work(evidence)
            except Exception as error:  # a watch that ended would miss the next breach
                tell(f"Failed, and tried again in {task.seconds:g} s: {error}")
            stop.wait(task.seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
