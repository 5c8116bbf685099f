"""Serves the review page on this machine alone."""

import asyncio
import inspect
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import urlencode

import msgspec
from aiohttp import web
from msgspec.structs import asdict

from shiphold import values
from shiphold.errors import InputError, ShipholdError
from shiphold.render.html.page import asset
from shiphold.review.guard import guard, seal
from shiphold.review.session import QUICK, Session
from shiphold.trust.people.review import person

HOST = "127.0.0.1"
USUAL_PORTS = range(7420, 7520)
"""The same address after a restart lets a browser find the labels that it could not save."""
MAX_BODY = 2**20
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def _body_of(method: Callable[..., object]) -> type[msgspec.Struct]:
    fields = [
        (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
        for p in inspect.signature(method).parameters.values()
    ]
    return msgspec.defstruct(method.__name__, fields, forbid_unknown_fields=True)


class _Routes:
    def __init__(self, session: Session) -> None:
        self._session = session
        methods = inspect.getmembers(session, inspect.ismethod)
        self._bodies = {name: _body_of(m) for name, m in methods if not name.startswith("_")}
        own = (files(__package__) / "static").iterdir()
        self._assets = {file.name: file.read_text(encoding="utf-8") for file in own}
        self._assets |= {name: asset(name) for name in ("base.css", "theme.js")}
        # A label never waits for a regrade, and the suite's code is loaded by one thread only.
        self._quick, self._slow = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    async def asset(self, request: web.Request) -> web.Response:
        name = request.match_info.get("name", "index.html")
        if name not in self._assets:
            raise web.HTTPNotFound
        return web.Response(text=self._assets[name], content_type=_TYPES[PurePath(name).suffix])

    async def answer(self, request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in self._bodies:
            raise web.HTTPNotFound
        try:
            asked = asdict(msgspec.json.decode(await request.read(), type=self._bodies[name]))
        except values.NOT_JSON as error:
            raise web.HTTPBadRequest(text=f"This request cannot be read: {error}") from None
        lane = self._quick if name in QUICK else self._slow
        try:
            asked["by"] = person(asked["by"])
            answer = await asyncio.wrap_future(lane.submit(getattr(self._session, name), **asked))
        except (ShipholdError, OSError) as error:
            text = self._session.review.secrets.scrub_text(str(error))
            return web.Response(status=422 if isinstance(error, InputError) else 503, text=text)
        return web.Response(body=values.encode(answer), content_type="application/json")


def application(session: Session, token: str) -> web.Application:
    routes = _Routes(session)
    app = web.Application(middlewares=[guard(token)], client_max_size=MAX_BODY)
    app.on_response_prepare.append(seal)
    app.router.add_get("/", routes.asset)
    app.router.add_get("/static/{name}", routes.asset, name="asset")
    app.router.add_post("/api/{name}", routes.answer)
    return app


def serve(
    session: Session, port: int | None, labeller: str | None, announce: Callable[[str], None]
) -> None:
    """Tell `announce` the link, and answer until interrupted."""
    token = secrets.token_urlsafe(24)
    listener = _listen(USUAL_PORTS if port is None else [port])
    query = urlencode({"token": token, **({"labeller": labeller} if labeller else {})})
    link = f"http://{HOST}:{listener.getsockname()[1]}/?{query}"
    app = application(session, token)
    web.run_app(app, sock=listener, access_log=None, print=lambda _: announce(link))


def _listen(ports: Sequence[int]) -> socket.socket:
    for port in ports:
        try:
            return socket.create_server((HOST, port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
    raise InputError(f"cannot listen on port {ports[-1]}: {reason}. Choose another with --port")
