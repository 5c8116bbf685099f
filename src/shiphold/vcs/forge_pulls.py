"""Reads a file on a branch, and proposes a change to it. Nothing here can merge."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Literal, TypeVar
from urllib.parse import quote, urlencode

from msgspec import Struct

from shiphold.vcs.forge import Forge, ForgeError

T = TypeVar("T")


class Pull(Struct, frozen=True):
    number: int
    state: Literal["open", "closed"]
    html_url: str


class File(Struct, frozen=True):
    commit: str
    content: bytes | None
    """None if the commit has no such file."""


class Change(Struct, frozen=True):
    branch: str
    """Names the change: there is never a second pull request from it."""
    title: str
    body: str
    edit: Callable[[bytes], bytes]
    """Leaves a file that was edited already as it is."""


class _Commit(Struct, frozen=True):
    sha: str = ""
    id: str = ""
    """Gitea's name for it."""


class _Branch(Struct, frozen=True):
    commit: _Commit


class _Blob(Struct, frozen=True):
    sha: str
    content: str


class TrackedFile:
    def __init__(self, forge: Forge, branch: str, path: str) -> None:
        self._forge, self._base = forge, branch
        self._repository = forge.repository
        self._contents = f"{forge.repository}/contents/{quote(path)}"

    def read(self) -> File:
        """The branch is asked for first, so that a 404 on the file means that it is gone."""
        commit = self._tip(self._base)
        blob = _if_there(lambda: self._blob(commit))
        return File(commit, b64decode(blob.content) if blob else None)

    def propose(self, change: Change, commit: str) -> Pull:
        """Each call to the forge is skipped if an earlier try made it, so this may crash anywhere."""
        if pull := self.pull_from(change.branch):
            return pull
        head = change.branch
        self._ensure(lambda: _if_there(lambda: self._tip(head)), lambda: self._branch(head, commit))
        self._ensure(lambda: self._is_edited(change), lambda: self._commit(change))
        return self._ensure(lambda: self.pull_from(head), lambda: self._open(change))

    def withdraw(self, branch: str, why: str) -> Pull | None:
        """Returns the pull request if this closed it."""
        pull = self.pull_from(branch)
        if pull is None or pull.state == "closed":
            return None
        path = f"{self._repository}/pulls/{pull.number}"
        closed = self._forge.call("PATCH", path, Pull, {"state": "closed"})
        thread = f"{self._repository}/issues/{pull.number}/comments"
        self._forge.call("POST", thread, object, {"body": self._forge.secrets.scrub_text(why)})
        return closed

    def pull_from(self, branch: str) -> Pull | None:
        """Open or closed. Both forges find it by name, however many others there are."""
        if self._forge.is_gitea:  # its list has no filter by head
            path = f"{self._repository}/pulls/{quote(self._base, safe='')}/{quote(branch)}"
            return _if_there(lambda: self._forge.call("GET", path, Pull))
        owner = self._repository.split("/")[2]
        query = urlencode({"state": "all", "head": f"{owner}:{branch}"})
        pulls = self._forge.call("GET", f"{self._repository}/pulls?{query}", list[Pull])
        return next(iter(pulls), None)

    @staticmethod
    def _ensure(find: Callable[[], T | None], make: Callable[[], T]) -> T:
        """A request is refused as a duplicate if its first answer was lost, or another won."""
        try:
            return find() or make()
        except ForgeError as error:
            if error.status in (409, 422) and (found := find()):
                return found
            raise

    def _tip(self, branch: str) -> str:
        path = f"{self._repository}/branches/{quote(branch)}"
        commit = self._forge.call("GET", path, _Branch).commit
        return commit.sha or commit.id

    def _blob(self, ref: str) -> _Blob:
        return self._forge.call("GET", f"{self._contents}?{urlencode({'ref': ref})}", _Blob)

    def _branch(self, name: str, commit: str) -> object:
        if self._forge.is_gitea:
            path, sent = "branches", {"new_branch_name": name, "old_ref_name": commit}
        else:
            path, sent = "git/refs", {"ref": f"refs/heads/{name}", "sha": commit}
        return self._forge.call("POST", f"{self._repository}/{path}", object, sent)

    def _is_edited(self, change: Change) -> bool:
        content = b64decode(self._blob(change.branch).content)
        return change.edit(content) == content

    def _commit(self, change: Change) -> object:
        blob = self._blob(change.branch)
        content = b64encode(change.edit(b64decode(blob.content))).decode()
        sent = {"branch": change.branch, "message": change.title, "sha": blob.sha}
        return self._forge.call("PUT", self._contents, object, {**sent, "content": content})

    def _open(self, change: Change) -> Pull:
        body = self._forge.secrets.scrub_text(change.body)
        sent = {"head": change.branch, "base": self._base, "title": change.title, "body": body}
        return self._forge.call("POST", f"{self._repository}/pulls", Pull, sent)


def _if_there(fetch: Callable[[], T]) -> T | None:
    try:
        return fetch()
    except ForgeError as error:
        if error.status != 404:
            raise
        return None
