import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.errors import InputError
from shiphold.formats.documents import (
    open_document,
    open_documents,
    open_json_lines,
    read_document,
)
from shiphold.formats.table import open_table
from shiphold.formats.text import MAX_BYTES
from shiphold.formats.tree import MAX_DEPTH

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text()
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")

    def write(content, name="file.yaml"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


def refusal(path, read=read_document):
    with pytest.raises(InputError) as caught:
        read(path)
    assert caught.value.file == path
    return caught.value


def test_yaml_keeps_words_dates_and_times_as_text(write):
    assert read_document(write("[no, on, 2027-01-02, 12:30, 010, '010', true]")) == [
        *("no", "on", "2027-01-02", "12:30"),
        *(10, "010", True),
    ]


def test_merge_keys_apply_and_own_keys_win(write):
    text = "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}"
    assert read_document(write(text))["c"] == {"x": 3, "y": 1, "z": 2}


def test_json_has_no_merge_key(write):
    assert read_document(write('{"<<": {"a": 1}}', "file.json")) == {"<<": {"a": 1}}


def test_keys_become_text(write):
    assert read_document(write("{200: a, false: b, null: c, 1.5: d}")) == {
        "200": "a",
        "false": "b",
        "null": "c",
        "1.5": "d",
    }


@pytest.mark.parametrize(
    "text", ["\ufeffa: é\r\n", "---\na: é\n", "a: é\n---\n", "a: é\n...\n", "# note\n---\na: é"]
)
def test_marks_around_one_document_change_nothing(write, text):
    assert read_document(write(text)) == {"a": "é"}


def test_a_list_is_told_from_several_documents(write):
    assert [d.value for d in open_documents(write("---\n- a\n- b\n"))] == [["a", "b"]]
    assert [d.value for d in open_documents(write("a\n---\n---\nb\n"))] == ["a", "b"]


def test_text_that_only_looks_like_a_tag_or_deep_nesting_is_read(write):
    text = f"a: |\n  {'- ' * 500}\nb: 'see !this'\nc: \"x:\xa0y\""
    assert read_document(write(text))["b"] == "see !this"


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("a: 1\nb:\n  c: 1\n  c: 2", 4, "`c` is given twice"),
        ("a:\n  1: x\n  '1': y", 2, "`1` is given twice"),
        ("a: 1\nb: {{name}}", 2, "Put it in quotes"),
        ("a: 1\nb: [1, .inf]", 2, "cannot hold this number"),
        ("a: 1\nb: .nan", 2, "cannot hold this number"),
        ("a: 1\nb: " + "9" * 5000, 2, "cannot hold this number"),
        ("a: 1\nb: !include other.yaml", 2, "tags"),
        ("a: 1\nb: !!set {x, y}", 2, "tags"),
        ("a: 1\nb:\n  tool:\xa0move", 3, "no-break space"),
        ("a: 1\nb: {<<: 5}", 2, "`<<` takes a mapping"),
        ("a: 1\nb: Note: this", 2, "quote text"),
        ("a:\n\tb: 1", 2, "Indent with spaces"),
        ("a: 1\nb: *missing", 2, "anchor"),
        ("a: 1\n---\nb: 2", 3, "second document"),
        ("a: 1\nb: \0\nc: 2", 2, "NUL"),
        ("# nothing", 1, "empty"),
        ("a: 1\nb: é".encode("cp1252"), 2, "Save the file as UTF-8"),
        ("a: 1".encode("utf-16"), 1, "Save the file as UTF-8"),
        ("a: 1".encode("utf-16-le"), 1, "Save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[:30].encode("unicode_escape").decode(),
)
def test_bad_yaml_is_refused_at_its_line(write, content, line, words):
    error = refusal(write(content))
    assert (error.line, words in str(error)) == (line, True), error


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{\n\t"e": "\\ud83d\\ude00",\n\t"a": 1,\n\t"a": 2\n}', 4, "`a` is given twice"),
        ('{"a": 1, "a": "\\u003a"}', 1, "`a` is given twice"),
        ('[\n"éééééé",\n1,]', 3, "trailing comma"),
        ("[1,\nNaN]", 2, "Write null"),
        ("[1,\n2\n", 2, "ends too early"),
    ],
)
def test_bad_json_is_refused_at_its_line(write, text, line, words):
    error = refusal(write(text, "file.json"))
    assert (error.line, words in str(error)) == (line, True), error


@pytest.mark.parametrize("bad", ['{"a": {"b": 1, "b": 1}}', '{"a": ', "{} {}"])
def test_json_lines_count_blank_lines_and_batches(write, bad):
    path = write("{}\n\n" * 700 + bad + "\n{}\n", "file.jsonl")
    assert refusal(path, open_json_lines).line == 1401


DEEP = {
    "dashes": ("file.yaml", "- " * 100_000 + "x"),
    "question marks": ("file.yaml", "? " * 100_000 + "x"),
    "indentation": ("file.yaml", "".join(" " * depth + "a:\n" for depth in range(1000))),
    "brackets": ("file.json", "[" * 100_000 + "]" * 100_000),
    "just over": ("file.json", "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1)),
    "aliases": (
        "file.yaml",
        "- &0 x\n" + "".join(f"- &{n + 1} {'[' * 90}*{n}{']' * 90}\n" for n in range(200)),
    ),
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_nesting_is_refused(write, kind):
    name, text = DEEP[kind]
    assert "nested more than 100" in str(refusal(write(text, name)))


def test_nesting_up_to_the_limit_is_read(write):
    assert read_document(write("- " * MAX_DEPTH + "'a !b'"))


def test_aliases_that_multiply_are_refused(write):
    levels = "".join(f"- &{n + 1} [{', '.join([f'*{n}'] * 9)}]\n" for n in range(12))
    assert "aliases copy more than" in str(refusal(write("- &0 x\n" + levels)))


def test_a_long_text_aliased_many_times_is_refused(write):
    text = f"- &a {'x' * 1_000_000}\n" + "- *a\n" * 50_000
    assert "aliases copy more than" in str(refusal(write(text)))


def test_a_large_file_may_use_many_small_aliases(write):
    text = f"- {'x' * 1_000_000}\n- &a {{b: 1}}\n" + "- *a\n" * 1000
    assert read_document(write(text))[1:] == [{"b": 1}] * 1001


def test_a_file_that_is_too_large_missing_or_a_folder_is_refused(tmp_path):
    with (tmp_path / "big.yaml").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "over 64 MiB" in str(refusal(tmp_path / "big.yaml"))
    assert "no such file" in str(refusal(tmp_path / "none.yaml"))
    assert "not a file" in str(refusal(tmp_path))


@pytest.mark.parametrize(
    "read", [open_json_lines, lambda path: list(open_table(path, ["id"]).rows())]
)
def test_an_endless_line_is_refused(write, monkeypatch, read):
    monkeypatch.setattr("shiphold.formats.text.MAX_BYTES", 100)
    assert "a line is over" in str(refusal(write("1\n" * 40_000 + "1" * 70_000), read))


def test_a_value_is_found_at_its_line_or_the_nearest_around_it(write):
    document = open_document(write("a: 'x\u2028y'\nb:\n  - c: 1\n  - c: 2\n    d: 3\nd: 4\n"))
    assert document.line_of(("b", 1, "d")) == 5
    assert document.line_of(("b", 0, "d")) == 3
    assert document.line_of(("d",)) == 6


@seeded
@given(json_values, st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_any_json_value_is_read_back(write, value, escaped, indent):
    text = json.dumps([value], ensure_ascii=escaped, indent=indent)
    assert read_document(write(text, "file.json")) == [value]
    line = json.dumps(value, ensure_ascii=escaped)
    assert open_json_lines(write(f"{line}\n{line}", "file.jsonl")).value == [value, value]


@seeded
@given(
    st.lists(
        st.dictionaries(st.text("abc :#-", min_size=1), st.text("abc \n:#-!&*é'\"[{"), max_size=3),
        max_size=3,
    )
)
def test_text_written_by_another_yaml_library_is_read_back(write, value):
    assert read_document(write(yaml.safe_dump(value, allow_unicode=True))) == value


@pytest.mark.parametrize("text", ["a: 1\nb: &x [1, *x]", "a: &x\n  b: {c: [*x]}"])
def test_an_alias_inside_its_own_anchor_is_refused(write, text):
    assert ":2: `*x` is inside the value that it copies" in str(refusal(write(text)))


def test_an_anchor_may_have_a_name_that_only_yaml_1_2_allows(write):
    assert read_document(write("- &a.b [1]\n- *a.b")) == [[1], [1]]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count address space otherwise")
def test_the_yaml_parser_reserves_little_address_space_and_leaves_the_environment_alone():
    script = (
        "import os, psutil; before = dict(os.environ); import shiphold.formats.yaml_text\n"
        "print(psutil.Process().memory_info().vms < 2**29, before == os.environ)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True True\n"
