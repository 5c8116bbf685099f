"""Damaged files give a value or an InputError, and nothing else."""

import json
import math
import random
from contextlib import suppress

import pytest

from shiphold.errors import InputError
from shiphold.formats.documents import open_json_lines, read_document
from shiphold.formats.json_stream import read_parts
from shiphold.formats.numbers import Notation
from shiphold.formats.safe_cells import from_cell, to_cell
from shiphold.formats.table import open_table

ROUNDS = 400
PIECES = [
    *"ab1 \n\r\t:-?[]{},;'\"#|>%\\.\0é\xa0\u2028\ufeff",
    *(": ", "- ", "&a ", "*a", "<<: ", "!x ", "\n---\n", ".nan", "1e999", "\\ud83d", "sep="),
]
JSON = '{"a": [1, {"b": "x:y"}],\n "c": null}'
READERS = {
    "f.yaml": ("a: &a {b: [1, 'x']}\nc:\n  - <<: *a\n    d: |\n      e\n", read_document),
    "f.json": (JSON, read_document),
    "f.jsonl": ('{"a": [1]}\n\n{"b": "x"}\n', lambda path: open_json_lines(path).value),
    "f.csv": (
        'id,input\na,"x, y"\nb,z\n',
        lambda path: [r for _, r in open_table(path, ["id"]).rows()],
    ),
    "parts.json": (JSON, lambda path: [place for place, _ in read_parts(path, ("$", "$.a"))]),
}


def damaged(text, seed):
    dice = random.Random(seed)
    for _ in range(ROUNDS):
        copy = text
        for _ in range(dice.randint(1, 5)):
            at, added = dice.randint(0, len(copy)), dice.choices(PIECES, k=dice.randrange(3))
            copy = copy[:at] + "".join(added) + copy[at + dice.choice([0, 0, 1, 3, 99]) :]
        yield copy


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_gives_json_values_or_a_refusal(tmp_path, name):
    sample, read = READERS[name]
    path, were_read = tmp_path / name, 0
    for text in damaged(sample, name):
        path.write_bytes(text.encode())
        with suppress(InputError):
            value = read(path)
            assert json.loads(json.dumps(value, allow_nan=False)) == value, text
            were_read += 1
    assert 0 < were_read < ROUNDS


def test_a_damaged_number_is_finite_or_refused():
    for cell in damaged("$1,234.5", 0):
        with suppress(ValueError):
            assert math.isfinite(Notation().read(cell, whole=False, delimiter=",")), cell


def test_any_text_comes_back_from_its_cell():
    for text in damaged("=true 1", 0):
        assert from_cell(to_cell(text)) == text
