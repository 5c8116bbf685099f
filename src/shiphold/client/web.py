"""One HTTP request, to the address given and no other."""

import encodings.idna  # noqa: F401 (a fork while a thread imports it would hang the child's threads)
from urllib import request

from shiphold.errors import InputError
from shiphold.version import __version__

_MOST_BYTES = 2**24
_TIMEOUT = 5.0


class Address:
    def __init__(self, url: str, headers: dict[str, str]) -> None:
        if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
            raise InputError("an address must start with http:// or https://, and hold no password")
        self._url = url
        self._headers = {"User-Agent": f"shiphold/{__version__}", **headers}
        self._opener = request.OpenerDirector()  # the usual one follows redirects
        for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
            self._opener.add_handler(handler)

    def ask(self, body: bytes | None = None) -> tuple[int, bytes]:
        """GET, or POST if there is a body."""
        asked = request.Request(self._url, body, self._headers)
        with self._opener.open(asked, timeout=_TIMEOUT) as answer:
            return answer.status, answer.read(_MOST_BYTES)
