import csv
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.errors import InputError
from shiphold.formats.table import column_name, open_table


def read(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    table = open_table(path, ("id", "input", "expect"))
    return [dict(zip(table.columns, cells, strict=True)) for _, cells in table.rows()]


@pytest.mark.parametrize(
    "text",
    [
        'id,input\na,"x, y"\n',
        '\ufeffid,input\r\na,"x, y"\r\n',
        'id,input\ra,"x, y"\r',
        "id;input\na;x, y",
        "id\tinput\na\tx, y\n",
        "id|input\na|x, y\n",
        "sep=;\nid;input\na;x, y\n",
        "sep=~\nid~input\na~x, y\n",
        'Cases by id\nInput from support,\n\nid,input\na,"x, y"\n',
        'id,input,,\n,,,\n \na,"x, y",,\n\n',
        ' ID , Input \na, "x, y"\n',
        '"id","input"\n"a","x, y"\n',
    ],
)
def test_ways_of_saving_a_table_read_alike(tmp_path, text):
    assert read(tmp_path / "t.csv", text) == [{"id": "a", "input": "x, y"}]


def test_cells_keep_their_spaces_and_may_be_long(tmp_path):
    cell = "  " + "x" * 200_000
    assert read(tmp_path / "t.csv", f"id,input\na,{cell}\n")[0]["input"] == cell


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('id,input\na,"two\nlines"\nb,x,y\n', 4, "has 3 cells, and the header has 2"),
        ("Title\nid,input\na\n", 3, "has 1 cell,"),
        ('id,input\na,x\nb,"open\nc,y\n', 3, "not closed"),
        ('id,input\na,"say "no" now"\n', 2, "not closed"),
        ("id,input,ID\n", 1, "two columns named `id`"),
        ("a,x\nid,input\nz,y\n", 1, "header is on line 2"),
        ("\n\n", 1, "empty"),
    ],
)
def test_a_broken_table_is_refused_at_its_line(tmp_path, text, line, words):
    with pytest.raises(InputError, match=words) as caught:
        read(tmp_path / "t.csv", text)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("Cost (USD)", "cost_usd"),
        ("tokens-input", "tokens_input"),
        ("Input.orderId", "input.orderId"),
        ("EXPECT.TOOL", "expect.tool"),
        ("Expect.Tool", "expect.tool"),
    ],
)
def test_column_names_ignore_case_and_spacing(cell, name):
    assert column_name(cell) == name


cells = st.text("aé ,;|\t\"'\n")


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.tuples(cells, cells)), st.sampled_from(",;\t|"), st.booleans())
def test_any_table_is_read_back(tmp_path_factory, rows, delimiter, quote_all):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    expected = [{"id": str(n), "input": a, "expect": b} for n, (a, b) in enumerate(rows)]
    with path.open("w", encoding="utf-8", newline="") as file:
        quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        writer = csv.DictWriter(
            file, ["id", "input", "expect"], delimiter=delimiter, quoting=quoting
        )
        writer.writeheader()
        writer.writerows(expected)
    assert read(path) == expected


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(
    st.lists(st.lists(st.text('a, "\n', max_size=2), min_size=2, max_size=2), max_size=8),
    st.integers(1, 12),
)
def test_rows_and_their_lines_are_the_same_wherever_a_batch_ends(tmp_path_factory, rows, size):
    path = tmp_path_factory.getbasetemp() / "batches.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["id", "input"], *rows])
    lines = accumulate(("".join(row).count("\n") + 1 for row in rows), initial=2)
    filled = [(line, row) for line, row in zip(lines, rows, strict=False) if "".join(row).strip()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shiphold.formats.table._BATCH_CHARACTERS", size)
        assert list(open_table(path, ("id", "input")).rows()) == filled


def test_a_short_row_is_not_made_up_for_by_a_long_one(tmp_path):
    with pytest.raises(InputError, match=":2: this row has 1 cell"):
        read(tmp_path / "cases.csv", "id,input\na\nb,c,d\n")
