import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.privacy.redact import redact

MARK = r"\[\w+:[a-z]{10}\]"
BODY = "Ab1" * 12
PLANTED = {
    "key": [
        *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "AIza")),
        *(prefix + BODY for prefix in ("ghp_", "github_pat_", "hf_", "xoxb-", "glpat-", "lsv2_")),
        "AKIA" + "ABCD1234" * 2,
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    ],
    "email": ["a.b+tag@mail.example.co.uk", "o'neil@example.com", "zoë@example.de"],
    "card": ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005"],
    "phone": [
        "+1 (415) 555-2671",
        "415-555-2671",
        "+44 20 7946 0958",
        "+4930123456",
        "020 7946 0958",
    ],
    "iban": ["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432"],
    "id": ["123-45-6789", "AB 12 34 56 C", "123.456.789-09"],
    "address": ["221B Baker Street", "350 W 5th Ave", "12 rue de Rivoli", "Hauptstraße 5a"],
    "ip": ["203.0.113.7", "2001:db8::8a2e:370:7334"],
}


@pytest.mark.parametrize("kind", PLANTED)
@pytest.mark.parametrize("frame", ["{}", "It is {}.", "({}), thanks", r"line\n{}\n", "请用{}谢谢"])
def test_a_planted_value_is_replaced_whole(kind, frame):
    for value in PLANTED[kind]:
        hidden = redact(frame.format(value))
        assert re.sub(rf"\[{kind}:[a-z]+\]", "{}", hidden) == frame
        assert redact(hidden) == hidden


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("postgres://app:s3:c@ret@db.example.com/x", "postgres://app:_@db.example.com/x"),
        ("https://x.test/?api_key=abc123def&page=2", "https://x.test/?api_key=_&page=2"),
        ("Authorization: Bearer abcDEF123456789", "Authorization: Bearer _"),
        ('{"db_password": "two words", "n": 1}', '{"db_password": "_", "n": 1}'),
        (r'"{\"token\": \"abc\"}"', r'"{\"token\": \"_\"}"'),
        ("My password is hunter22.", "My password is _."),
        ("Call me on 5552671234 today", "Call me on _ today"),
        ("I'm Jane O'Neil. Will you call Jane?", "I'm _ _. Will you call _?"),
        ("My name is May. I fly on May 20", "My name is _. I fly on May 20"),
        ("passport number: X1234567", "passport number: _"),
        ("In 2024 4111 1111 1111 1111 12/27", "In 2024 _ 12/27"),
        ("4111 1111 1111 1111 123", "_ 123"),
        ("My user ID is mia_li_3668. Is mia_li_3668/x it?", "My user ID is _. Is _/x it?"),
        ("**Customer ID:** `C-90210` and account #00123456", "**Customer ID:** `_` and account #_"),
        ("account number 1234 5678 90123, thanks", "account number _, thanks"),
        (r"{\"username\": \"jsmith\"} for jsmith", r"{\"username\": \"_\"} for _"),
        ("I was born on April 5, 1990 (05/04/1990)", "I was born on _ (_)"),
        ("DOB: 1990-04-05, flying 2024-04-05", "DOB: _, flying 2024-04-05"),
        ("My date of birth is the 5th of April 1990.", "My date of birth is _."),
        (
            '{"last_name": "de la cruz", "first_name": ""}',
            '{"last_name": "_ _ _", "first_name": ""}',
        ),
        ("7,4111111111111111,x", "7,_,x"),
    ],
)
def test_context_gives_a_value_away(text, left, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # It holds the text, and would count as a secret.
    assert re.sub(MARK, "_", redact(text)) == left


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-1234567-1234567, ORD-2024-001234, #4155552671, INV-415-555-2671",
        "On 2024-05-15 at 12:30:45, 15.05.2024, 05/15/2024, 2027-01-02T10:11:12+01:00",
        "$1,234,567.89, +12.5%, +1234567.89, 1 234 567,00 €, 0.4111111111111111",
        "1751474533202 1751474533202065000 4111111111111112 credit_card_4421486",
        "550e8400-e29b-41d4-a716-446655440000 version 1.2.3.4 127.0.0.1 std::abc a[1::2]",
        "logo@2x.png, left-pad@1.3.0, task-oriented-dialogue-systems-1",
        "Your user ID is required. Take into account 2024. The first name is missing",
        '{"user_id": "unknown", "customer_id": 7, "full_name": "acme/shop", "address": "here"}',
        "max_tokens=1024; the token is valid; reset my password to continue",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_keys_numbers_and_values_under_telling_names_are_replaced():
    value = {"a@example.com": [4111111111111111], "apiKey": "x", "phone": 5552671, "tokens": 12}
    hidden = re.sub(MARK, "_", json.dumps(redact(value)))
    assert json.loads(hidden) == {"_": ["_"], "apiKey": "_", "phone": "_", "tokens": 12}


def test_the_schema_of_a_password_is_no_password():
    schema = {"properties": {"password": {"type": "string"}}, "required": ["password"]}
    assert redact(schema) == schema


def test_a_password_is_replaced_where_nothing_marks_it():
    hidden = redact({"input": "Log in with hunter22.", "expect": {"password": "hunter22"}})
    assert hidden["input"] == f"Log in with {hidden['expect']['password']}."


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("dateOfBirth", "1990-04-05T00:00:00Z", "5 April 1990"),
        ("customer_id", 481516, "481516"),
        ("user_id", "mia_li_3668", "mia_li_3668"),
        ("first_name", "MIA", "Mia"),
        ("address1", "7 Heol y Bont", "7 Heol y Bont"),
    ],
)
def test_what_a_key_gives_away_has_one_placeholder_throughout(key, value, said):
    hidden = redact({"said": f"It is {said}!", "args": {key: value}})
    assert re.fullmatch(MARK, hidden["args"][key])
    assert hidden["said"] == f"It is {hidden['args'][key]}!"
    assert redact(hidden) == hidden


def test_a_name_in_a_tools_result_is_replaced_throughout():
    hidden = redact({"result": '{"first_name": "Mia"}', "said": "Thanks,\nMia!", "name": "Mail"})
    assert re.sub(MARK, "_", json.dumps(hidden)) == json.dumps(
        {"result": '{"first_name": "_"}', "said": "Thanks,\n_!", "name": "Mail"}
    )


def test_one_person_has_one_placeholder_and_another_has_another():
    assert redact("Ann@Example.com") == redact("ann@example.com") != redact("bob@example.com")
    assert redact("+1 415 555 2671") == redact("(415) 555-2671") != redact("415-555-2672")
    assert redact("4111 1111 1111 1111") == redact(4111111111111111)


def test_a_placeholder_lasts_with_its_folder_and_cannot_be_guessed_without_it(tmp_path):
    here, there = TrustFolder(tmp_path / "a"), TrustFolder(tmp_path / "b")
    code = (
        "import pathlib, sys; from shiphold.records.privacy.redact import TrustFolder, redact;"
        "print(redact('a@example.com', TrustFolder(pathlib.Path(sys.argv[1]))));"
        "print(redact('a@example.com'))"
    )
    kept, loose = subprocess.check_output(
        [sys.executable, "-c", code, here.path], text=True
    ).split()
    assert kept == redact("a@example.com", here) != redact("a@example.com", there)
    assert loose != redact("a@example.com")
    assert (here.private / ".gitignore").read_text() == "*\n"


def test_secrets_of_the_environment_are_replaced(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plainwords")
    assert redact("say plainwords") == "say [secret:SHOP_TOKEN]"


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.text(), st.sampled_from([v for kind in ("key", "email") for v in PLANTED[kind]]), st.text()
)
def test_no_surrounding_text_hides_a_value(before, value, after):
    assert value not in redact(f"{before} {value} {after}")


def test_the_airline_transcripts_lose_what_is_personal(shared_data):
    lines = (shared_data / "transcripts/taubench_airline_gpt4o.jsonl").read_text().splitlines()
    hidden = json.dumps(redact([json.loads(line) for line in lines[::20]]))
    assert set(re.findall(r"\[(\w+):[a-z]{10}\]", hidden)) == {
        "email",
        "address",
        "name",
        "account",
        "birth",
    }
    assert not re.search(r"@example.com|[a-z]+_[a-z]+_\d{4}\b|\b19\d\d\b-", hidden)
