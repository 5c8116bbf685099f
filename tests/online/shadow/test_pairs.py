import json
from pathlib import Path

import pytest

from shiphold.errors import InputError
from shiphold.online.judges import Judging
from shiphold.online.shadow.encryption import Keys
from shiphold.online.shadow.grade import grade
from shiphold.online.shadow.pairs import read_pairs
from tests.online.shadow.pairs import findings, graded, key_file, rows, sealed, write

OLD, NEW = bytes([1]) * 32, bytes([254]) * 32


def only_pair(**fields):
    return next(read_pairs([write([rows(1)[0] | fields])], Keys([])))


def test_rows_under_rotating_keys_give_the_figures_of_plain_ones():
    lines = [sealed(row, (OLD, NEW)[n % 2]) for n, row in enumerate(rows())]
    assert findings(lines, key_files=[key_file(OLD), key_file(NEW)]) == findings(rows())


def test_a_wrong_key_names_the_line_and_the_key_that_is_needed():
    lines = [sealed(rows()[0], OLD), sealed(rows()[1], NEW)]
    with pytest.raises(InputError, match=rf"pairs.jsonl:2: .*{lines[1]['kid']}.*--key-file"):
        graded(lines, key_files=[key_file(OLD)])


@pytest.mark.parametrize(
    "damage", [{"id": "other"}, {"enc": "AAAA"}, {"enc": "A" * 80}, {"enc": "!"}]
)
def test_a_tampered_row_is_refused(damage):
    with pytest.raises(InputError, match=r"pairs.jsonl:1: this row is damaged"):
        graded([sealed(rows()[0], OLD) | damage], key_files=[key_file(OLD)])


@pytest.mark.parametrize("text", ["", "c2hvcnQ=", "ab" * 32, "é"])
def test_what_is_no_key_is_refused_and_not_shown(text):
    Path("bad.key").write_text(text)
    with pytest.raises(InputError, match=r"^bad.key:1: this is not a key[^é]*prints$"):
        Keys([Path("bad.key")])


@pytest.mark.parametrize(
    "damage",
    [
        {"candidate": None},
        {"experiment": None},
        {"protocol": "gemini"},
        {"format": "shiphold/pair@2"},
        {"time": "soon"},
        {"request": {}},
        {"request": {"messages": [3]}},
        {"request": "{"},
        {"request": {"messages": [{"type": "constructor"}]}},
        {"baseline": {"latency_ms": -1}},
    ],
)
def test_a_damaged_row_is_an_error_with_its_line(damage):
    with pytest.raises(InputError, match=r"^pairs.jsonl:2: "):
        graded([rows()[0], rows()[1] | damage])


def test_a_file_that_was_cut_short_is_an_error():
    path = write(rows())
    path.write_text(path.read_text()[:-20])
    with pytest.raises(InputError, match=r"^pairs.jsonl:9: "):
        grade([path], judging=Judging())


def test_a_byte_order_mark_is_read_and_a_damaged_byte_is_no_error_of_the_model():
    path = write(rows())
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert grade([path], judging=Judging()).experiments["trial"].pairs == 9
    path.write_bytes(path.read_bytes().replace(b"Refunded", b"R\xe9funded"))
    with pytest.raises(InputError, match=r"^pairs.jsonl:5: this is not UTF-8"):
        grade([path], judging=Judging())


def test_a_gateway_may_say_control_and_keep_bodies_as_text():
    def quoted(side):
        return side | {"response": json.dumps(side["response"]), "status": "200", "error": ""}

    lines = rows()
    for row in lines:
        row["request"] = json.dumps(row["request"])
        row["control"], row["candidate"] = quoted(row.pop("baseline")), quoted(row["candidate"])
    assert findings(lines) == findings(rows())


@pytest.mark.parametrize(
    ("wire", "names"),
    [
        ("openai-chat", ["openai", "OpenAI_Chat", "chat.completions", "/v1/chat/completions"]),
        ("openai-responses", ["responses", "openai_responses"]),
        ("anthropic-messages", ["anthropic", "messages", "/v1/messages"]),
    ],
)
def test_wires_go_by_their_usual_names(wire, names):
    assert {only_pair(protocol=name).wires for name in names} == {(wire, wire)}


@pytest.mark.parametrize(
    "time",
    [
        "2027-01-15T08:00:00Z",
        "2027-01-15T09:00:00.000000000+01:00",
        1.8e12,
        18 * 10**17,
        "1800000000",
    ],
)
def test_times_are_read_in_their_usual_spellings(time):
    assert only_pair(time=time).time == 1_800_000_000


def test_a_repeated_row_counts_once_and_steps_with_no_session_go_by_their_opening():
    found = findings([row | {"session_id": None} for row in rows() * 2])
    assert (found.pairs, found.repeated, found.sessions) == (9, 9, 3)
