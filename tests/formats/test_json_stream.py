import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.errors import InputError
from shiphold.formats import json_stream
from shiphold.formats.json_stream import read_parts

OPENED = {"$", "$.items"}
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def parts(path, text, opened=OPENED):
    path.write_text(text, encoding="utf-8")
    return [(place, part.value, part.line_of(())) for place, part in read_parts(path, opened)]


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(json_values, max_size=4), st.integers(1, 20), st.sampled_from([None, 1]))
def test_the_parts_are_the_same_wherever_a_read_ends(tmp_path_factory, items, chunk, indent):
    text = json.dumps({"items": items, "last": 1.5e-7}, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        found = parts(tmp_path_factory.getbasetemp() / "parts.json", text)
    assert [part[:2] for part in found] == [*(("$.items[]", x) for x in items), ("$.last", 1.5e-7)]


def test_each_part_knows_its_line(tmp_path):
    found = parts(tmp_path / "a.json", '\ufeff{"a": {\r\n},\r\n"items": [\r\n1,\r\n\r\n[2]]}')
    assert found == [("$.a", {}, 1), ("$.items[]", 1, 4), ("$.items[]", [2], 6)]


def test_lines_are_values_at_the_top_and_may_hold_nan(tmp_path):
    first, second = parts(tmp_path / "a.jsonl", '{"a": 1}\n\nNaN\n', ())
    assert first == ("$", {"a": 1}, 1)
    assert math.isnan(second[1])


@pytest.mark.parametrize(
    "text",
    [
        '{"items": [\n1',
        '{"items": [1,\n]}',
        '{"items": [1\n2]}',
        '{"a": 1,\n}',
        '{"a":\n"b',
        "{\n1",
    ],
)
def test_broken_json_is_refused_with_its_line(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.json:2: this is not valid JSON"):
        parts(tmp_path / "a.json", text)


def test_deep_nesting_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested too deeply"):
        parts(tmp_path / "a.json", "[" * 100_000)


def test_the_limit_is_on_one_part_and_not_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_PART", 100)
    assert len(parts(tmp_path / "a.json", json.dumps({"items": ["x" * 50] * 50}))) == 50
    with pytest.raises(InputError, match="one value is over"):
        parts(tmp_path / "a.json", json.dumps({"items": ["x" * 200]}))
