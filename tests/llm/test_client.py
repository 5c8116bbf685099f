import asyncio
import gzip
import socket
import threading
import time
from email.utils import formatdate

import pytest
from msgspec.structs import replace
from yarl import URL

from shiphold.exchange import MAX_REPLY_BYTES, TOO_LARGE, Outcome, Reply
from shiphold.llm.client import Client
from shiphold.llm.route import route_to
from shiphold.llm.wire import Dialect
from shiphold.suite.schema.agent import Endpoint
from tests.llm.loopback import finish, serving


def read(response):
    return Reply(len(response.body)) if response.ok else response.refusal(Outcome.PROVIDER_ERROR)


def client_of(url, proxy=None, **fields):
    route = route_to(Endpoint(url=url, **fields), Dialect())
    return Client(replace(route, proxy=proxy and URL(proxy)))


def post(url, **settings):
    client = client_of(url, **settings)
    return finish(client, client.post({}, read))


def with_secrets(url):
    return url.replace("//", "//me:hush%21@") + "/run?key=hush%20hush"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "7", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "7", "retry-after-ms": "soon"}, 7),
        ({"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
        ({"Retry-After": "Sun, 06 Nov 99999999999 08:49:37 GMT"}, None),
        *(({"Retry-After": text}, None) for text in ("soon", "-1", "nan", "inf")),
        ({}, None),
    ],
)
def test_the_wait_that_a_server_asks_for_is_passed_on(server, headers, seconds):
    server.answer({}, 429, headers)
    assert post(server.url).retry_after == seconds
    assert len(server.received) == 1


def test_a_date_to_retry_at_becomes_seconds(server):
    server.answer({}, 503, {"Retry-After": formatdate(time.time() + 86_400, usegmt=True)})
    assert post(server.url).retry_after == pytest.approx(86_400, rel=0.01)


def test_a_redirect_is_not_followed(server):
    server.answer(b"", 307, {"Location": f"{server.url}/elsewhere"})
    assert "redirects are not followed" in post(server.url).error
    assert len(server.received) == 1


def test_calls_share_neither_cookies_nor_answers(server):
    server.answer({}, headers={"Set-Cookie": "visit=1", "Cache-Control": "max-age=600"})
    client = client_of(server.url.replace("127.0.0.1", "localhost"))

    async def twice():
        await client.post({}, read)
        await client.post({}, read)

    finish(client, twice())
    assert [seen.headers["Cookie"] for seen in server.received] == [None, None]


def test_connections_are_not_limited(server):
    server.before_answering = threading.Barrier(120, timeout=30).wait
    client = client_of(server.url)

    async def together():
        return await asyncio.gather(*(client.post({}, read) for _ in range(120)))

    assert {reply.outcome for reply in finish(client, together())} == {Outcome.OK}


def test_a_cancelled_call_leaves_the_client_usable(server):
    release = threading.Event()
    server.before_answering = release.wait
    client = client_of(server.url)

    async def cancel_then_call():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.post({}, read), 0.05)
        release.set()
        return await client.post({}, read)

    assert finish(client, cancel_then_call()).outcome is Outcome.OK


def test_a_body_is_read_up_to_the_limit_and_no_further(server):
    server.answer(b"x" * MAX_REPLY_BYTES)
    assert post(server.url).output == MAX_REPLY_BYTES
    packed = gzip.compress(b"x" * (MAX_REPLY_BYTES + 1), compresslevel=1)
    server.answer(packed, headers={"Content-Encoding": "gzip"})
    assert post(server.url) == TOO_LARGE


def test_a_body_that_breaks_off_is_a_provider_error(server):
    server.answer(b"{", headers={"Content-Length": "99", "Connection": "close"})
    assert post(server.url).outcome is Outcome.PROVIDER_ERROR


def test_a_refused_connection_names_the_address_without_its_secrets():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        reply = post(with_secrets(url))
    assert reply.outcome is Outcome.PROVIDER_ERROR
    assert f"{url}/run" in reply.error
    assert "hush" not in reply.error


@pytest.mark.parametrize("headers", [{}, {"Content-Length": "many"}])
def test_errors_that_quote_the_address_lose_its_query(server, headers):
    server.answer(b"Cannot POST /run?key=hush%20hush", 404, headers)
    error = post(with_secrets(server.url)).error
    assert "/run" in error
    assert "hush" not in error


def test_a_long_error_is_kept_whole(server):
    server.answer(b"x" * 10_000, 502)
    assert post(server.url).error == "HTTP 502: " + "x" * 10_000


def test_a_proxy_carries_the_request(server):
    with serving() as proxy:
        assert post(f"{server.url}/run", proxy=proxy.url).outcome is Outcome.OK
    assert (proxy.last.path, server.received) == (f"{server.url}/run", [])


def test_a_tunnelling_proxy_sees_no_key_and_its_password_is_not_shown(server):
    with serving() as proxy:
        proxy.answer(b"", 407)
        reply = post(
            server.url.replace("http:", "https:"),
            proxy=proxy.url.replace("//", "//me:hush%21@"),
            headers={"X-Key": "k"},
        )
    assert proxy.last.headers["Proxy-Authorization"]
    assert "X-Key" not in proxy.last.headers
    assert "407" in reply.error
    assert "hush" not in reply.error
