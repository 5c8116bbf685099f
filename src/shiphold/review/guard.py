"""Lets in only the page itself, opened on this machine with the token."""

from hmac import compare_digest

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_OWN_NAMES = ("127.0.0.1", "localhost")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guard(token: str) -> Middleware:
    """There is no cookie, since a browser would send it to every other port of this machine."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if host.partition(":")[0] not in _OWN_NAMES:  # a name that was rebound to this machine
            raise web.HTTPForbidden(text="Open this page at 127.0.0.1.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Other sites may not use this page.")
        is_code = request.match_info.route.name == "asset"
        if not is_code and not compare_digest(_given(request), token.encode()):
            raise web.HTTPUnauthorized(text="Open the link that `shiphold review` printed.")
        return await handler(request)

    return check


def _given(request: web.Request) -> bytes:
    in_link = request.query.get("token", "") if request.path == "/" else ""
    given = request.headers.get("Authorization", in_link).removeprefix("Bearer ")
    return given.encode(errors="replace")


async def seal(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
