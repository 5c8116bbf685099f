"""Reads files on a branch, and proposes a change to one. Nothing here can merge."""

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


class Change(Struct, frozen=True):
    branch: str
    """Names the change: there is never a second pull request from it."""
    commit: str
    """Where the branch starts."""
    title: str
    body: str
    path: str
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
    content: str | None


class Branch:
    def __init__(self, forge: Forge, name: str) -> None:
        self._forge, self._base, self._repository = forge, name, forge.repository

    def tip(self) -> str:
        return self._tip(self._base)

    def read(self, path: str, commit: str) -> bytes | None:
        """None if the commit has no such file."""
        return _if_there(lambda: self._file(path, commit)[1])

    def propose(self, change: Change) -> Pull:
        """What an earlier try has done is skipped, so a crash between two calls does no harm."""
        if pull := self.pull_from(change.branch):
            return pull
        head = change.branch
        self._ensure(lambda: self._has_branch(head), lambda: self._branch(head, change.commit))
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

    def _has_branch(self, name: str) -> bool:
        return bool(_if_there(lambda: self._tip(name)))

    def _tip(self, branch: str) -> str:
        path = f"{self._repository}/branches/{quote(branch)}"
        commit = self._forge.call("GET", path, _Branch).commit
        return commit.sha or commit.id

    def _file(self, path: str, ref: str) -> tuple[str, bytes]:
        """Its hash and its content."""
        address = f"{self._repository}/contents/{quote(path)}?{urlencode({'ref': ref})}"
        blob = self._forge.call("GET", address, _Blob)
        if not blob.content:  # GitHub leaves it out above 1 MB
            blob = self._forge.call("GET", f"{self._repository}/git/blobs/{blob.sha}", _Blob)
        return blob.sha, b64decode(blob.content or "")

    def _branch(self, name: str, commit: str) -> object:
        if self._forge.is_gitea:
            path, sent = "branches", {"new_branch_name": name, "old_ref_name": commit}
        else:
            path, sent = "git/refs", {"ref": f"refs/heads/{name}", "sha": commit}
        return self._forge.call("POST", f"{self._repository}/{path}", object, sent)

    def _is_edited(self, change: Change) -> bool:
        _, content = self._file(change.path, change.branch)
        return change.edit(content) == content

    def _commit(self, change: Change) -> object:
        sha, content = self._file(change.path, change.branch)
        edited = b64encode(change.edit(content)).decode()
        sent = {"branch": change.branch, "message": change.title, "sha": sha, "content": edited}
        path = f"{self._repository}/contents/{quote(change.path)}"
        return self._forge.call("PUT", path, object, sent)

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
