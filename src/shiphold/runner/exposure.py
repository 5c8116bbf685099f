"""Signs that an agent touched the files that it is judged by."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec

from shiphold.records.manifest import Exposure
from shiphold.runner.eval_files import eval_files, hash_of, name_of
from shiphold.runner.rig import Rig


class _Said(msgspec.Struct):
    """The parts of a transcript, or of one of its turns, that came from the agent."""

    output: msgspec.Raw = msgspec.Raw()
    tool_calls: msgspec.Raw = msgspec.Raw()
    history: list["_Said"] = []

    def text(self) -> bytes:
        return b" ".join([self.output, self.tool_calls, *(turn.text() for turn in self.history)])


class EvalFiles:
    """The eval files as they were when a command started, to be compared once its trials end."""

    def __init__(self, rig: Rig) -> None:
        folder, files = rig.suite.folder, eval_files(rig.suite, rig.grader.files)
        self._folder = folder
        self.hashes = {name_of(file, folder): hash_of(file) for file in files}
        self._agents_own = {name for entrant in rig.entrants.values() for name in entrant.files}
        if all(entrant.sandboxed for entrant in rig.entrants.values()):
            self._agents_own.update(self.hashes)  # it can name only the files that it was given

    def exposure(
        self, earlier: Exposure, transcripts: Path, elsewhere: Collection[str]
    ) -> Exposure:
        """`elsewhere` are the files that changed on other machines."""
        changed = {*changed_files(self._folder, self.hashes), *elsewhere}
        quoted = _quoted(self.hashes.keys() - self._agents_own, transcripts)
        return Exposure(
            earlier.isolated,
            tuple(sorted(changed.union(earlier.changed))),
            tuple(sorted(quoted.union(earlier.quoted))),
        )


def changed_files(folder: Path, hashes: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(sorted(name for name, was in hashes.items() if hash_of(folder / name) != was))


def _quoted(files: Collection[str], transcripts: Path) -> set[str]:
    if not (files and transcripts.is_file()):
        return set()
    names = {file: Path(file).name.encode() for file in files}
    choices = b"|".join(map(re.escape, names.values()))
    # In JSON, a name at the start of a line follows the letter of `\n`.
    pattern = re.compile(rb"(?:(?<![\w.-])|(?<=\\[nrt]))(?:%b)(?![\w-])" % choices)
    endings = {(Path(file).suffix or Path(file).name).encode() for file in files}
    lines = _lines_with(endings, transcripts)
    found = {name for line in lines for name in pattern.findall(_said(line))}
    return {file for file, name in names.items() if name in found}


def _lines_with(words: Collection[bytes], file: Path) -> Iterator[bytes]:
    """Most blocks have none of the words, and need not be split."""
    with file.open("rb") as log:
        while block := log.read(2**16) + log.readline():
            if any(map(block.__contains__, words)):
                yield from (x for x in block.split(b"\n") if any(map(x.__contains__, words)))


def _said(line: bytes) -> bytes:
    try:
        return msgspec.json.decode(line, type=_Said).text()
    except msgspec.DecodeError:
        return line
