import os

import pytest

from shiphold.llm.route import route_to
from shiphold.llm.wire import Dialect
from shiphold.suite.schema.agent import Endpoint


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def route(url="https://models.example/v1", path="", **fields):
    return route_to(Endpoint(url=url, **fields), Dialect(path))


@pytest.mark.parametrize("base", ["/a%2Fb/v1?version=2", "/a%2Fb/v1/?version=2"])
def test_the_path_goes_between_the_base_and_its_query(base):
    url = route(f"https://models.example{base}", "/messages").url
    assert str(url) == "https://models.example/a%2Fb/v1/messages?version=2"


@pytest.mark.parametrize("value", [None, "", "  ", "hush\n", "hush\r\nX: 1", "hush’"])  # noqa: RUF001
@pytest.mark.parametrize("fields", [{"api_key_env": "KEY"}, {"headers_env": {"X-Key": "KEY"}}])
def test_an_unusable_key_is_refused_by_name_only(monkeypatch, value, fields):
    monkeypatch.delenv("KEY", raising=False)
    if value is not None:
        monkeypatch.setenv("KEY", value)
    with pytest.raises(ValueError, match="the variable KEY") as refusal:
        route(**fields)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("headers", [{"X Y": "1"}, {"": "1"}, {"X": "a\nb"}])
def test_a_header_that_http_forbids_is_refused(headers):
    with pytest.raises(ValueError, match="the header"):
        route(headers=headers)


def test_a_header_replaces_the_default_whatever_its_case():
    headers = route(headers={"content-type": "text/json"}).headers
    assert headers.getall("Content-Type") == ["text/json"]


@pytest.mark.parametrize("url", ["http://u:hush@h:port/", "http://[hush", "http://a..b/?hush"])
def test_a_malformed_address_is_refused_without_being_shown(url):
    with pytest.raises(ValueError, match="`url` is not an address") as refusal:
        route(url)
    assert "hush" not in str(refusal.value)


def test_credentials_given_twice_are_refused():
    with pytest.raises(ValueError, match="Keep one"):
        route("https://me:pw@models.example", headers={"authorization": "Bearer x"})


def test_the_proxy_follows_the_scheme_and_no_proxy(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "secure.example:3128")
    monkeypatch.setenv("NO_PROXY", ".inside.example")
    assert str(route().proxy) == "http://secure.example:3128"
    assert route("http://models.example").proxy is None
    assert route("https://models.inside.example").proxy is None


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.8.8", "localhost", "[::1]", "a.localhost"])
def test_loopback_is_never_proxied(monkeypatch, host):
    monkeypatch.setenv("ALL_PROXY", "http://proxy.example")
    assert route(f"http://{host}:8080").proxy is None
    assert route().proxy is not None


def test_a_socks_proxy_is_refused_and_not_passed_by(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.example")
    with pytest.raises(ValueError, match="ALL_PROXY"):
        route()
