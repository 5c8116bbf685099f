"""One repository on GitHub or Gitea, through the part of the REST API that they share."""

import os
import re
import time
from collections.abc import Iterator
from email.message import Message
from http.client import HTTPException
from itertools import count
from typing import TypeVar
from urllib import request

import msgspec
from msgspec import Struct

from shiphold.errors import InputError, ShipholdError
from shiphold.records.privacy.secrets import Secrets
from shiphold.version import __version__
from shiphold.wording import clip

T = TypeVar("T")

_ATTEMPTS, _MOST_PAGES = 4, 100
_TIMEOUT, _LONGEST_WAIT, _RATE_LIMIT_WAIT = 30.0, 120.0, 60.0
_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", re.ASCII)
_REPOSITORY = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)
_ADVICE = {
    401: "The token is wrong or has expired",
    403: (
        "The token may not write here. Give the job `permissions: {pull-requests: write}`, and "
        "`contents: write` to open a pull request. "
        "A pull request from a fork gets a read-only token whatever the job asks for"
    ),
    404: "There is no such repository or pull request at this address, or the token cannot see it",
}
_GITEA_ADVICE = _ADVICE | {
    403: (
        "The token may not write here. Give it the scope `write:issue`, and `write:repository` to "
        "open a pull request. Its owner needs that access to the repository too"
    )
}


class ForgeError(ShipholdError):
    """`status` is None when there was no answer, or a rate limit stood in for one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class User(Struct, frozen=True):
    login: str


class _Answer(Struct, frozen=True):
    status: int | None
    headers: Message
    body: bytes

    @property
    def rate_limited(self) -> bool:
        says_so = "retry-after" in self.headers or b"rate limit" in self.body.lower()
        return self.status == 429 or (self.status == 403 and says_so)

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status >= 500 or self.rate_limited

    def wait(self, attempt: int) -> float:
        """The seconds until the next attempt, in the order of GitHub's rules on rate limits."""
        if (asked := self.headers.get("retry-after", "")).isdecimal():
            return float(asked)
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(0.0, float(reset) - time.time())
        return (_RATE_LIMIT_WAIT if self.rate_limited else 0.5) * 2.0 ** (attempt - 1)

    def advice(self, by_status: dict[int, str]) -> str:
        if self.status is None:
            return "Check the API address"
        if self.may_pass:
            return "Try again later"
        if 300 <= self.status < 400:
            return "Redirects are not followed: correct the API address or the repository's name"
        return by_status.get(self.status, "The request was refused")


class Forge:
    """Every request goes to `api_url`: neither a redirect nor a link in a reply is followed."""

    def __init__(self, api_url: str, repository: str, token_env: str) -> None:
        if not _ADDRESS.fullmatch(api_url):
            raise InputError("the API address must be like https://HOST/PATH, with no password")
        if not _REPOSITORY.fullmatch(repository):
            raise InputError(f"the repository must be given as OWNER/NAME, not `{repository}`")
        self.repository = f"/repos/{repository}"
        self.secrets = Secrets([token_env])
        self._api_url = api_url.rstrip("/")
        self.is_gitea = self._api_url.endswith("/api/v1")
        self._headers = {
            "Authorization": f"Bearer {_token(token_env)}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"shiphold/{__version__}",
        }
        self._opener = request.OpenerDirector()  # the usual one follows redirects
        for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
            self._opener.add_handler(handler)

    def call(self, method: str, path: str, reply: type[T], payload: object = None) -> T:
        """A request may be repeated after a failure, so a POST may take effect more than once."""
        return self._decode(self._send(method, path, payload), reply)

    def delete(self, path: str) -> None:
        self._send("DELETE", path)

    def pages(self, path: str, reply: type[list[T]]) -> Iterator[T]:
        # Gitea sends all comments whatever page is asked for, so only `Link` says there are more.
        for page in range(1, _MOST_PAGES + 1):
            answer = self._send("GET", f"{path}?per_page=100&page={page}")
            yield from self._decode(answer, reply)
            if 'rel="next"' not in answer.headers.get("link", ""):
                return
        raise ForgeError(f"{path} has more than {_MOST_PAGES} pages")

    def _send(self, method: str, path: str, payload: object = None) -> _Answer:
        data = None if payload is None else msgspec.json.encode(payload)
        asked = request.Request(self._api_url + path, data, self._headers, method=method)
        for attempt in count(1):
            answer = self._ask(asked)
            wait = answer.wait(attempt)
            if not answer.may_pass or attempt == _ATTEMPTS or wait > _LONGEST_WAIT:
                break
            time.sleep(wait)
        if answer.status is None or answer.status >= 300:
            raise self._refusal(asked, answer)
        return answer

    def _ask(self, asked: request.Request) -> _Answer:
        try:
            with self._opener.open(asked, timeout=_TIMEOUT) as response:
                return _Answer(response.status, response.headers, response.read())
        except (OSError, HTTPException) as error:
            return _Answer(None, Message(), str(error).encode())

    def _refusal(self, asked: request.Request, answer: _Answer) -> ForgeError:
        said = self.secrets.scrub_text(answer.body.decode(errors="replace"))
        got = f"HTTP {answer.status}" if answer.status else "no answer"
        message = f"{asked.method} {asked.full_url} got {got}: {clip(' '.join(said.split()), 200)}"
        status = None if answer.rate_limited else answer.status
        advice = answer.advice(_GITEA_ADVICE if self.is_gitea else _ADVICE)
        return ForgeError(f"{message}\n{advice}.", status)

    def _decode(self, answer: _Answer, reply: type[T]) -> T:
        try:
            return msgspec.json.decode(answer.body, type=reply)
        except (msgspec.DecodeError, UnicodeDecodeError):
            message = f"{self._api_url} does not answer like the API of GitHub or Gitea"
            raise ForgeError(f"{message}. Gitea's address ends in /api/v1") from None


def _token(variable: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):  # it may be a token given by mistake
        raise InputError("--token-env takes the name of a variable, in capitals, not the token")
    if not (token := os.environ.get(variable, "").strip()):
        raise InputError(f"there is no token in {variable}. Set it, or use --token-env NAME")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{variable} holds spaces or other characters that no token has")
    return token
