"""Where a request goes and what it carries: address, headers and proxy, worked out once."""

import os
import re
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

from msgspec import Struct
from multidict import CIMultiDict
from yarl import URL

from shiphold.llm.wire import Dialect
from shiphold.suite.schema.agent import Endpoint

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PLAIN = Dialect()


class Route(Struct, frozen=True):
    url: URL
    headers: CIMultiDict[str]
    proxy: URL | None

    def __repr__(self) -> str:
        return f"Route({self.label})"

    @property
    def label(self) -> str:
        """The address without the parts that may hold a secret."""
        return str(self.url.with_user(None).with_query(None).with_fragment(None))

    def no_answer(self, error: Exception) -> str:
        return self.redact(f"no answer from {self.label}: {type(error).__name__}: {error}")

    def redact(self, text: str) -> str:
        """The text without the query or the credentials of the address and the proxy."""
        for query in filter(None, (self.url.raw_query_string, self.url.query_string)):
            text = text.replace(f"?{query}", "")
        for url in filter(None, (self.url, self.proxy)):
            if credentials := url.raw_authority.rpartition("@")[0]:
                text = text.replace(f"{credentials}@", "")
        return text


def route_to(endpoint: Endpoint, dialect: Dialect = _PLAIN) -> Route:
    """Raises ValueError, showing no secret, when no request could be sent to the endpoint."""
    url = _parse(endpoint.url, "`url`")
    if dialect.path:
        url = url.with_path(url.raw_path.rstrip("/") + dialect.path, encoded=True, keep_query=True)
    headers = _headers(endpoint, dialect)
    if "@" in url.raw_authority and "Authorization" in headers:
        raise ValueError("`url` holds credentials and an Authorization header is set. Keep one")
    return Route(url, headers, _proxy_for(url))


def is_loopback(url: URL) -> bool:
    host = (url.host or "").rstrip(".")
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _parse(address: str, source: str) -> URL:
    refusal = ValueError(f"{source} is not an address like http://host:8080/path")
    try:
        url = URL(address)
        host = (url.host or "").encode("idna")
    except ValueError:
        raise refusal from None
    if not host or url.scheme not in ("http", "https"):
        raise refusal
    return url


def _proxy_for(url: URL) -> URL | None:
    if is_loopback(url) or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    proxies = getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if not (proxy := proxies.get(scheme)):
        return None
    return _parse(proxy if "://" in proxy else f"http://{proxy}", f"{scheme.upper()}_PROXY")


def _headers(endpoint: Endpoint, dialect: Dialect) -> CIMultiDict[str]:
    headers = CIMultiDict({"Content-Type": "application/json", **dialect.headers})
    if endpoint.api_key_env:
        key = _secret(endpoint.api_key_env)
        headers["Authorization"] = f"Bearer {key}"
        if dialect.key_header:
            headers[dialect.key_header] = key
    headers.update(endpoint.headers)
    headers.update({name: _secret(variable) for name, variable in endpoint.headers_env.items()})
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isprintable()):
            raise ValueError(f"the header {name!r} has a character that HTTP does not allow")
    return headers


def _secret(variable: str) -> str:
    value = os.environ.get(variable, "")
    if not value.strip():
        raise ValueError(
            f"the variable {variable} is not set, or is empty. Export the key in it: shiphold "
            "does not load `.env` files"
        )
    if not (value.isascii() and value.isprintable()):
        raise ValueError(
            f"the variable {variable} holds a line break or another character that cannot go in "
            "an HTTP header. Set it to the key alone"
        )
    return value
