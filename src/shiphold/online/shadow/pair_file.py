"""The file that a replay adds to, and resumes from."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.text import open_text
from shiphold.online.shadow.keys import Keys
from shiphold.online.shadow.pairs import Pair, Row, pair_on
from shiphold.records.ledger import Ledger, is_torn
from shiphold.records.secrets import Secrets


class PairFile:
    def __init__(self, path: Path, keys: Keys, secrets: Secrets) -> None:
        if path.suffix.lower() == ".gz":
            raise InputError("a replay adds plain lines to its file. Leave out the .gz", path)
        self.path, self._keys, self._secrets = path, keys, secrets
        self._ledger = Ledger(path, msgspec.Struct)

    def __iter__(self) -> Iterator[Pair]:
        """Less a row that a crash cut short, which the next one takes the place of."""
        if self.path.exists():
            with open_text(self.path) as stream:
                for number, line in enumerate(stream, 1):
                    if not (line.isspace() or _is_torn(line)):
                        yield pair_on(line, (self.path, number), self._keys)

    def add(self, row: Row) -> None:
        data = values.encode(row)
        if self._secrets.occur_in(data):
            data = values.encode(self._secrets.scrub(row))
        if self._keys:
            self._ledger.append(self._keys.seal(str(row.id), str(row.time), data))
        else:
            self._ledger.append(msgspec.json.decode(data, type=Row))


def _is_torn(line: str) -> bool:
    return not line.endswith("\n") and '{"id":"'.startswith(line[:7]) and is_torn(line.encode())
