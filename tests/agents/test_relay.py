"""The relay, asked from the host as a sandbox would ask it."""

import asyncio
import http.client
import socket
import ssl
import subprocess

import pytest

from shiphold.agents.relay import Relay
from shiphold.suite.schema.endpoint import Endpoint
from tests.sandbox.boxes.conftest import model as model
from tests.sandbox.boxes.conftest import scratch as scratch
from tests.sandbox.boxes.model import serving
from tests.sandbox.boxes.scratch import write_boxed


@pytest.fixture
def ask(scratch, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "the-real-key")

    def send(target, headers):
        link = http.client.HTTPConnection("127.0.0.1")
        with socket.socket(socket.AF_UNIX) as link.sock:
            link.sock.connect(str(scratch / "s"))
            link.request("POST", target, b"{}", headers)
            response = link.getresponse()
            return response.status, response.read()

    async def relayed(url, target, headers):
        async with Relay(Endpoint(url=url, api_key_env="MODEL_KEY")).listening(scratch / "s"):
            return await asyncio.to_thread(send, target, headers)

    return lambda url, target, **headers: asyncio.run(relayed(url, target, headers))


@pytest.mark.parametrize("header", [None, "Authorization", "x-api-key", "x-goog-api-key"])
def test_the_key_goes_where_the_client_put_its_stand_in(ask, model, header):
    ask(model.url, "/chat", **{header: "stand-in"} if header else {})
    ((_, headers, _),) = model.requests
    keyed = [name.lower() for name, value in headers.items() if "the-real-key" in value]
    assert keyed == [(header or "Authorization").lower()]


def test_path_query_and_status_pass_through(ask, model):
    status, body = ask(f"{model.url}/v1/?version=2", "/m:go/busy?alt=sse&version=3")
    assert (status, body) == (429, b"data: one\n\ndata: two\n\n")
    assert model.requests[0][0] == "/v1/m:go/busy?alt=sse&version=2"


def test_a_request_that_names_another_server_goes_to_the_endpoint(ask, model):
    with serving() as other:
        ask(model.url, f"{other.url}/chat")
        ask(model.url, "/chat", Host=other.url.removeprefix("http://"))
    assert not other.requests
    assert {headers["Host"] for _, headers, _ in model.requests} == {model.url[7:]}


@pytest.mark.parametrize("path", ["/../admin", "/%2e%2e/admin", "/%252e%252e/admin"])
def test_a_path_cannot_leave_the_endpoints(ask, model, path):
    assert ask(f"{model.url}/v1", path)[0] == 403
    assert not model.requests


@pytest.fixture
def secure(tmp_path):
    key, certificate = tmp_path / ".key", tmp_path / ".certificate"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    argv = ["openssl", *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(argv, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(tls) as server:
        server.certificate = certificate
        yield server


def test_an_https_endpoint_needs_a_trusted_certificate(ask, secure, project):
    status, body = ask(secure.url, "/chat")
    assert (status, b"certificate" in body, secure.requests) == (502, True, [])
    project.env["SSL_CERT_FILE"] = str(secure.certificate)
    client = "import os, urllib.request as r; r.urlopen(os.environ['SHIPHOLD_ENDPOINT'] + '/chat')"
    write_boxed(project, f'python3 -c "{client}" && echo done', {"endpoint": {"url": secure.url}})
    project.shiphold("run", "suite.yaml")
    assert [path for path, _, _ in secure.requests] == ["/chat"]
