"""Any value under any key loads, or is refused in plain words at a line."""

import json
import random

import pytest
from msgspec.inspect import type_info

from shiphold.errors import InputError
from shiphold.suite.load import load_suite
from shiphold.suite.schema.suite_file import Case, SuiteFile

ROUNDS = 600
SCALARS = [None, True, False, -1, 0, 3, 0.5, 1e300, "", "a", "a:b", "http://a", "/", "\0", "low"]
SOUND = {"agent": {"python": "a:b"}, "cases": [{"id": "a", "input": 1, "expect": 1}]}


def nearly(node, dice, depth=0):
    """A value that mostly has the shape of this part of the schema."""
    node = dice.choice(getattr(node, "types", [node]))
    if depth > 5 or dice.random() < 0.1:
        return dice.choice([*SCALARS, [], {}, {"x": 1}])
    if fields := getattr(node, "fields", None):
        chosen = [*(f for f in fields if f.required), *dice.choices(fields, k=dice.randint(1, 2))]
        return {f.encode_name: nearly(f.type, dice, depth + 1) for f in chosen}
    if hasattr(node, "item_type"):
        return [nearly(node.item_type, dice, depth + 1) for _ in range(dice.randint(1, 2))]
    if hasattr(node, "value_type"):
        return {dice.choice(["a", "", "ambiguous"]): nearly(node.value_type, dice, depth + 1)}
    likely = {"StrType": ["a", "a:b", "http://a"], "IntType": [3], "FloatType": [0.5]}
    return dice.choice(getattr(node, "values", likely.get(type(node).__name__, SCALARS)))


def refusal_of(path):
    try:
        load_suite(path)
    except InputError as error:
        return error
    return None


def test_any_suite_loads_or_is_refused_in_plain_words_with_a_line(tmp_path):
    path, dice, schema = tmp_path / "suite.json", random.Random(0), type_info(SuiteFile)
    for _ in range(ROUNDS):
        if isinstance(keys := nearly(schema, dice), dict):
            path.write_text(json.dumps(SOUND | keys, indent=1))
            if error := refusal_of(path):
                assert error.line or "synthetic" in str(error), keys
                assert not any(word in str(error) for word in ("$.", "Expected", "be ,")), keys


@pytest.mark.parametrize("column", [*Case.__struct_fields__, "expect.a", "user.max_turns"])
def test_any_cell_under_any_column_loads_or_is_refused_with_a_line(tmp_path, column):
    (tmp_path / "suite.json").write_text(json.dumps(SOUND | {"cases": "c.tsv"}))
    for cell in ("x", "1", "[]", "[[1]]", '{"a": {}}', "{", "TRUE", ";"):
        row = {"id": "a", "input": "q", "expect": "y", column: cell}
        (tmp_path / "c.tsv").write_text("\t".join(row) + "\n" + "\t".join(row.values()))
        error = refusal_of(tmp_path / "suite.json")
        assert error is None or error.line == 2, cell
