"""Keeps one comment on a pull request up to date."""

import re
from typing import Literal

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.vcs.forge import Forge, ForgeError, User

MAX_CHARACTERS = 65_536
_CUT = "\n\nThe rest does not fit in a comment."
_ACTIONS_BOT = "github-actions[bot]"


class _Comment(Struct, frozen=True):
    id: int
    body: str = ""
    user: User | None = None
    html_url: str = ""


class _Issue(Struct, frozen=True):
    pull_request: object = None


class Posted(Struct, frozen=True):
    action: Literal["created", "updated", "skipped"]
    url: str | None = None


def require_key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_]+([.-][A-Za-z0-9_]+)*", key) or len(key) > 64:
        raise InputError("a key is up to 64 letters, digits and _, with single - or . between")
    return key


class KeptComment:
    """The comment that starts with the key's marker and has the token's owner as its author.

    Anyone can write the marker, and a token that may comment can often edit others' comments too.
    """

    def __init__(self, forge: Forge, pull: int, key: str, author: str | None = None) -> None:
        self._forge = forge
        self._pull = pull
        self._thread = f"{forge.repository}/issues/{pull}/comments"
        self._marker = f"<!-- shiphold:{require_key(key)} -->"
        self._author = author

    def show(self, markdown: str, *, create: bool = True) -> Posted:
        self._require_pull()
        body = _fitted(f"{self._marker}\n\n{self._forge.secrets.scrub_text(markdown)}")
        if earlier := self._written_by(self._author or self._token_owner()):
            return Posted("updated", self._keep_first(earlier, body))
        if not create:
            return Posted("skipped")
        new = self._forge.call("POST", self._thread, _Comment, {"body": body})
        # Another job, or a repeated request, may have made one too. Only now is the author sure.
        ours = (self._written_by(new.user.login) if new.user else []) or [new]
        return Posted(
            "created" if ours[0].id == new.id else "updated", self._keep_first(ours, body)
        )

    def _require_pull(self) -> None:
        """Each forge is asked in the way that a token which may only comment is allowed."""
        repository, number = self._forge.repository, self._pull
        if not self._forge.is_gitea:
            self._forge.call("GET", f"{repository}/pulls/{number}", _Issue)
        elif self._forge.call("GET", f"{repository}/issues/{number}", _Issue).pull_request is None:
            raise InputError(f"{number} is an issue, and a pull request is needed")

    def _token_owner(self) -> str:
        try:
            return self._forge.call("GET", "/user", User).login
        except ForgeError as error:
            if error.status != 403:
                raise
            return _ACTIONS_BOT  # a workflow's token may not ask; no person can have this name

    def _written_by(self, author: str) -> list[_Comment]:
        marked = [
            comment
            for comment in self._forge.pages(self._thread, list[_Comment])
            if comment.body.startswith(self._marker)
            and comment.user is not None
            and comment.user.login.lower() == author.lower()
        ]
        return sorted(marked, key=lambda comment: comment.id)

    def _keep_first(self, comments: list[_Comment], body: str) -> str:
        """Jobs that race all keep the oldest, so they cannot delete each other's survivor."""
        first, *duplicates = comments
        if first.body != body:
            self._forge.call("PATCH", self._path(first), _Comment, {"body": body})
        for duplicate in duplicates:
            self._delete(duplicate)
        return first.html_url

    def _delete(self, comment: _Comment) -> None:
        try:
            self._forge.delete(self._path(comment))
        except ForgeError as error:
            if error.status != 404:
                raise

    def _path(self, comment: _Comment) -> str:
        return f"{self._forge.repository}/issues/comments/{comment.id}"


def _fitted(body: str) -> str:
    """Cut between lines: a cut inside a code span would turn the text in it into markup."""
    if len(body) <= MAX_CHARACTERS:
        return body
    return body[: MAX_CHARACTERS - len(_CUT)].rpartition("\n")[0] + _CUT
