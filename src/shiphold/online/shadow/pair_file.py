"""The file that a replay adds to, and resumes from."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from shiphold import values
from shiphold.errors import InputError
from shiphold.llm.wire import Json
from shiphold.online.shadow.keys import Keys
from shiphold.online.shadow.pairs import Pair, Row, lines_of, pair_on
from shiphold.records.ledger import Ledger, is_torn
from shiphold.records.privacy.secrets import Secrets


class PairFile:
    def __init__(self, path: Path, keys: Keys, secrets: Secrets) -> None:
        if path.suffix.lower() == ".gz":
            raise InputError("a replay adds plain lines to its file. Leave out the .gz", path)
        self.path, self._keys, self._secrets = path, keys, secrets
        self._ledger = Ledger(path, msgspec.Struct)

    def __iter__(self) -> Iterator[Pair]:
        """Less a row that a crash cut short, which the next one takes the place of."""
        for place, line in lines_of(self.path) if self.path.exists() else ():
            if _is_torn(line):
                continue
            pair = pair_on(line, place, self._keys)
            if self._keys and not pair.is_encrypted:
                cause = "this row is not encrypted, and --key-file would leave it so"
                raise InputError(f"{cause}. Delete the file, or name another with --out", *place)
            yield pair

    def add(self, row: Row[Json]) -> None:
        data = values.encode(row)
        if self._secrets.occur_in(data):
            data = values.encode(self._secrets.scrub(row))
        if self._keys:
            kid, enc = self._keys.seal(str(row.id), data)
            self._ledger.append(Row(id=row.id, time=row.time, kid=kid, enc=enc))
        else:
            self._ledger.append(msgspec.json.decode(data, type=Row))


def _is_torn(line: bytes) -> bool:
    return b'{"id":"'.startswith(line[:7]) and not line.endswith(b"\n") and is_torn(line)
