"""One HTTP request, to the address given and no other."""

import encodings.idna  # noqa: F401 (a fork while a thread imports it would hang the child's threads)
from email.message import Message
from typing import NamedTuple
from urllib import request

from shiphold.errors import InputError
from shiphold.version import __version__

_MOST_BYTES = 2**24


class Answer(NamedTuple):
    status: int
    body: bytes
    headers: Message


class Address:
    def __init__(self, url: str, headers: dict[str, str], timeout: float = 5) -> None:
        if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
            raise InputError("an address must start with http:// or https://, and hold no password")
        self._url, self._timeout = url, timeout
        self._headers = {"User-Agent": f"shiphold/{__version__}", **headers}
        self._opener = request.OpenerDirector()  # the usual one follows redirects
        for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
            self._opener.add_handler(handler)

    def ask(self, body: bytes | None = None) -> Answer:
        """GET, or POST if there is a body."""
        asked = request.Request(self._url, body, self._headers)
        with self._opener.open(asked, timeout=self._timeout) as answer:
            return Answer(answer.status, answer.read(_MOST_BYTES), answer.headers)
