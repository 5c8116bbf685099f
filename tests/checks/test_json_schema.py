import socket

import pytest

from shiphold.errors import InputError

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
BOOKING = {"required": ["day"], "properties": {"day": {"type": "string"}}}


@pytest.mark.parametrize(
    ("schema", "output", "passed"),
    [
        (BOOKING, {"day": "monday"}, True),
        (BOOKING, '{"day": "monday"}', True),
        (BOOKING, {}, False),
        (BOOKING, "prose", False),
        ({"type": "string", "maxLength": 3}, "123", True),
        ({"enum": ["yes", "no"]}, "yes", True),
        ({"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}, "3", True),
        ({"properties": {"format": {"const": {"$ref": "x"}}}, "x-type": 1}, {}, True),
        (DRAFT_7 | {"items": [False]}, [1], False),
        (DRAFT_7 | {"dependencies": {"c": {"required": ["d"]}, "a": ["b"]}}, {"a": 1}, False),
    ],
)
def test_validates_the_output(grade, schema, output, passed):
    assert grade({"json_schema": schema}, output).passed is passed


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2027-01-02", "2027-02-30"),
        ("date-time", "2027-01-02T10:00:00.5Z", "2027-01-02T25:00:00Z"),
        ("time", "10:00:00+01:00", "10:00"),
        ("uri", "urn:isbn:1", "no scheme"),
        ("email", "a@example.com", "a"),
    ],
)
def test_formats_are_checked(grade, name, good, bad):
    check = {"json_schema": {"type": "string", "format": name}}
    assert (grade(check, good).passed, grade(check, bad).passed) == (True, False)


def test_reads_a_file_and_names_the_place_that_fails(grade, tmp_path):
    (tmp_path / "booking.yaml").write_text("properties: {day: {type: string}}")
    grading = grade({"json_schema": "booking.yaml", "path": "args"}, {"args": {"day": 3}})
    assert grading.detail == 'expected args.day to satisfy {"type": "string"}, got 3'


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "strnig"}, "not a JSON Schema"),
        ({"pattern": "("}, "not a JSON Schema"),
        ({"items": {"requried": ["a"]}}, "Did you mean `required`"),
        ({"format": "datetime"}, "Did you mean `date-time`"),
        ({"$ref": "#/$defs/absent"}, "does not hold"),
        ("absent.json", "cannot be read"),
    ],
)
def test_a_schema_that_would_not_be_enforced_is_refused(grade, schema, message):
    with pytest.raises(InputError, match=message):
        grade({"json_schema": schema})


def test_a_remote_reference_is_never_fetched(grade):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        with pytest.raises(InputError, match="nothing is fetched"):
            grade({"json_schema": {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/s"}})
        with pytest.raises(BlockingIOError):
            server.accept()
