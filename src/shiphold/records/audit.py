"""A suite's audit log: append-only, with each entry chained to those before it by a hash."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.audit_entry import Entry
from shiphold.records.folder import RUNS
from shiphold.records.gitignore import ignored_by_git
from shiphold.records.ledger import Ledger, locked, write_whole

SUFFIX = ".release"
AUDIT, ALIASES, ATTRIBUTES = FILES = ("audit.jsonl", "aliases.json", ".gitattributes")

D = TypeVar("D")


class Flaw(Struct, frozen=True):
    line: int | None
    message: str


class Verification(Struct, frozen=True):
    log: str
    entries: int
    heads: tuple[str, ...]
    """The hashes that no entry follows. Kept elsewhere, they show later that nothing was cut."""
    flaws: tuple[Flaw, ...]


class _Link(Struct, gc=False):
    id: str
    after: tuple[str, ...]
    hash: str


class _Index(Struct):
    """What an append needs to know, so that it does not read the log."""

    stamp: tuple[int, ...]
    heads: tuple[str, ...]
    ids: str


class AuditLog:
    """Ignored by git under `.shiphold/`, until `publish` moves it to `evals/chat.release/`."""

    def __init__(self, suite_file: Path) -> None:
        self.folder = suite_file.with_suffix(SUFFIX)
        self._local = suite_file.parent / RUNS.parent / "audit" / f"{suite_file.stem}.jsonl"
        self._index = self._local.with_suffix(".index")

    @property
    def path(self) -> Path:
        return self.folder / AUDIT if self.folder.is_dir() else self._local

    def __iter__(self) -> Iterator[Entry]:
        return iter(Ledger(self.path, Entry))

    def details(self, kind: type[D]) -> list[D]:
        return [entry.detail for entry in self if isinstance(entry.detail, kind)]

    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer of the log and the aliases. It may be taken again while held."""
        ignored_by_git(self._local.parent)
        return locked(self._local)

    def append(self, *entries: Entry) -> list[Entry]:
        """Returns those that were new, as they were written."""
        with self.locked():
            if self.folder.is_dir() and self._local.exists():
                self.publish()
            index, written = self._read_index(), []
            for entry in {entry.id: entry for entry in entries}.values():
                if f" {entry.id} " not in index.ids:
                    written.append(_sealed(entry, index.heads))
                    index.heads = (written[-1].hash,)
            if written:
                Ledger(self.path, Entry).append(*written)
            ids = index.ids + "".join(f"{entry.id} " for entry in written)
            self._index.write_bytes(msgspec.json.encode(_Index(self._stamp(), index.heads, ids)))
            return written

    def publish(self) -> None:
        """From now on, keep the log where it is committed."""
        with self.locked():
            self.folder.mkdir(exist_ok=True)
            if not (attributes := self.folder / ATTRIBUTES).exists():
                write_whole(attributes, f"{AUDIT} merge=union\n".encode())
            if self._local.exists():
                shared = [line for _, line in _lines(self.path)]
                known = set(shared)
                local = [line for _, line in _lines(self._local) if line not in known]
                write_whole(self.path, b"".join(line + b"\n" for line in shared + local))
                self._local.unlink()

    def verify(self, anchors: Iterable[str] = ()) -> Verification:
        """`anchors` are ids or hashes that are known from elsewhere to be in the log."""
        links: dict[str, _Link] = {}
        flaws = []
        for number, line in _lines(self.path):
            link = _link(line)
            if message := _flaw(line, link, links):
                flaws.append(Flaw(number, message))
            if link:
                links[link.hash] = link
        known = {*links, *(link.id for link in links.values())}
        lost = "is not in the log: lines were cut off its end, or it was written anew"
        flaws += [Flaw(None, f"entry {each} {lost}") for each in anchors if each not in known]
        return Verification(str(self.path), len(links), _heads([*links.values()]), tuple(flaws))

    def _stamp(self) -> tuple[int, ...]:
        stat = self.path.stat() if self.path.exists() else None
        return (stat.st_ino, stat.st_size, stat.st_ctime_ns) if stat else ()

    def _read_index(self) -> _Index:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            index = msgspec.json.decode(self._index.read_bytes(), type=_Index)
            if index.stamp == self._stamp():
                return index
        links = [link for _, line in _lines(self.path) if (link := _link(line))]
        return _Index((), _heads(links), " " + "".join(f"{link.id} " for link in links))


def _sealed(entry: Entry, after: tuple[str, ...]) -> Entry:
    entry = replace(entry, after=after, hash="")
    return replace(entry, hash=sha256(msgspec.json.encode(entry)).hexdigest())


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Without what git or an editor may add, and without a last write that a crash cut short."""
    if path.exists():
        with path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                line = raw.removeprefix(b"\xef\xbb\xbf").strip()
                if line and (raw.endswith(b"\n") or _link(line)):
                    yield number, line


def _link(line: bytes) -> _Link | None:
    try:
        return msgspec.json.decode(line, type=_Link)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _flaw(line: bytes, link: _Link | None, earlier: dict[str, _Link]) -> str | None:
    if link is None:
        return "this line is not an entry"
    unsealed = line.replace(f'"hash":"{link.hash}"}}'.encode(), b'"hash":""}')
    if sha256(unsealed).hexdigest() != link.hash:
        return "this line was edited"
    if link.hash in earlier:
        return "this line is here twice"
    if any(before not in earlier for before in link.after):
        return "the entry before this one was removed, moved or replaced"
    return None


def _heads(links: list[_Link]) -> tuple[str, ...]:
    followed = {before for link in links for before in link.after}
    return tuple(link.hash for link in links if link.hash not in followed)
