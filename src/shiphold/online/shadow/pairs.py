"""The file of pairs, which gateways write too: its rows, and reading and adding them."""

import re
from codecs import BOM_UTF8
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache, partial
from io import BufferedReader
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from shiphold import values
from shiphold.errors import InputError
from shiphold.exchange import Amount, ToolCall
from shiphold.formats.stored import is_torn
from shiphold.formats.text import MAX_BYTES, open_text
from shiphold.importers.traces.scalars import moment
from shiphold.llm.provider import WIRES
from shiphold.llm.wire import Json
from shiphold.online.shadow.encryption import Keys
from shiphold.online.shadow.prompts import MEND, NULL, Body, Place, Prompt, read_prompt
from shiphold.records.ledger import Ledger
from shiphold.records.privacy.secrets import Secrets
from shiphold.wording import clip, suggest

FORMAT = "shiphold/pair@1"

R = TypeVar("R")

_BUFFER = 2**18
_WIRE_NAMES = {
    "openai-responses": re.compile(r"response"),
    "openai-chat": re.compile(r"chat|^open.?ai(.?compat\w*|.?completions?)?$"),
    "anthropic-messages": re.compile(r"anthropic|messages|claude"),
}


class Side(Struct, frozen=True, kw_only=True):
    status: int | None = None
    latency_ms: Amount | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None
    response: Raw = NULL
    error: Any = None
    protocol: str | UnsetType | None = UNSET
    """Where this side spoke another than the pair's."""
    tools: list[Any] | UnsetType | None = UNSET
    """Where this side was offered others than the request's."""


class Row(Struct, Generic[R], frozen=True, kw_only=True, omit_defaults=True):
    """A line as it is written, whether plain or encrypted."""

    id: str | int | None = None
    time: str | float | None = None
    kid: str = ""
    enc: str | None = None
    experiment: str | int | None = None
    session_id: str | int | None = None
    protocol: str | None = None
    request: R | None = None
    baseline: Side | None = None
    control: Side | None = None
    candidate: Side | None = None
    production: list[ToolCall] | None = None
    """The calls that production made at this step. Empty where it only spoke."""
    conditions: str | None = None
    """A hash of the two variants."""
    format: Any = None
    """Missing in a gateway's rows, which are of the first version."""


class Pair(Struct, frozen=True, kw_only=True):
    place: Place
    id: str
    time: float | None
    experiment: str
    session: str
    prompt: Prompt
    sides: tuple[Side, Side]
    wires: tuple[str, ...]
    production: list[ToolCall] | None
    conditions: str | None
    is_encrypted: bool


_decode = msgspec.json.Decoder(Row[Body | str], strict=False).decode


def read_pairs(
    paths: Sequence[Path], keys: Keys, only: Container[Place] | None = None
) -> Iterator[Pair]:
    for path in paths:
        for place, line in _lines_of(path):
            if only is None or place in only:
                yield _pair_on(line, place, keys)


def _lines_of(path: Path) -> Iterator[tuple[Place, bytes]]:
    """As bytes, which are read ten times as fast as text."""
    with open_text(path) as text:
        stream = BufferedReader(cast(Any, text.buffer), _BUFFER)
        for number, line in enumerate(iter(partial(stream.readline, MAX_BYTES), b""), 1):
            if len(line) >= MAX_BYTES:
                raise InputError(f"this row is over {MAX_BYTES >> 20} MiB. Remove it", path, number)
            if not line.isascii() and line.endswith(b"\n"):
                line.decode()  # or a damaged response would pass for the model's own error
            if (row := line.removeprefix(BOM_UTF8)) and not row.isspace():
                yield (path, number), row


def _pair_on(line: bytes, place: Place, keys: Keys) -> Pair:
    try:
        row = outer = _decode(line)
        if outer.enc is not None:
            row = _decode(keys.open(str(outer.id), outer.kid, outer.enc))
        return _pair(row, outer, place)
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise InputError(f"this row is damaged, or no pair: {error}. {MEND}", *place) from None
    except ValueError as error:
        raise InputError(str(error), *place) from None


def _pair(row: Row[Body | str], outer: Row[Any], place: Place) -> Pair:
    if str(row.format).startswith("shiphold/") and row.format != FORMAT:
        raise ValueError(f"this row is {clip(str(row.format), 60)}, not {FORMAT}. Upgrade shiphold")
    baseline, candidate = row.baseline or row.control, row.candidate
    if baseline is None or candidate is None:
        raise ValueError(f"a pair needs `baseline` (or `control`) and `candidate`. {MEND}")
    for name, value in (("id", outer.id), ("experiment", row.experiment)):
        if value in (None, ""):
            raise ValueError(f"this pair has no `{name}`. {MEND}")
    sides, prompt = (baseline, candidate), read_prompt(row.request, place)
    return Pair(
        place=place,
        id=str(outer.id),
        time=moment(row.time or outer.time),
        experiment=str(row.experiment),
        session=_opening_of(prompt) if row.session_id in (None, "") else str(row.session_id),
        prompt=prompt,
        sides=sides,
        wires=tuple(_wire_named(side.protocol or row.protocol or "") for side in sides),
        production=row.production,
        conditions=row.conditions,
        is_encrypted=row is not outer,
    )


def _opening_of(prompt: Prompt) -> str:
    """Steps that are taken for sessions of their own would make every interval too narrow."""
    return values.fingerprint(prompt.said_before(0))


@lru_cache(64)
def _wire_named(protocol: str) -> str:
    for wire, names in _WIRE_NAMES.items():
        if names.search(protocol.lower()):
            return wire
    raise ValueError(
        f"the `protocol` is not known: `{clip(protocol, 60)}`. {suggest(protocol, WIRES)}"
    )


class PairFile:
    def __init__(self, path: Path, keys: Keys, secrets: Secrets) -> None:
        if path.suffix.lower() == ".gz":
            raise InputError("a replay adds plain lines to its file. Leave out the .gz", path)
        self.path, self._keys, self._secrets = path, keys, secrets
        self._ledger = Ledger(path, msgspec.Struct)

    def __iter__(self) -> Iterator[Pair]:
        """Less a row that a crash cut short, which the next one takes the place of."""
        for place, line in _lines_of(self.path) if self.path.exists() else ():
            if _is_torn(line):
                continue
            pair = _pair_on(line, place, self._keys)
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
            self._ledger.append(Row(id=row.id, time=row.time, kid=kid, enc=enc, format=FORMAT))
        else:
            self._ledger.append(msgspec.json.decode(data, type=Row))


def _is_torn(line: bytes) -> bool:
    return b'{"id":"'.startswith(line[:7]) and not line.endswith(b"\n") and is_torn(line)
