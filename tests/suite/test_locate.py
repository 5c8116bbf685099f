import pytest

from shiphold.suite.locate import refuse_at

SUITE = """\
cases:
  - c.jsonl
  - {id: 7, input: x}
checks: [{exact: y}]
variants: [{name: a, agent: {command: [cat]}}]
"""


@pytest.fixture
def suite(load):
    return load(SUITE, {"c.jsonl": '\n{"id": "a", "input": 1}'}, agent="")


@pytest.mark.parametrize(
    ("where", "file", "line"),
    [
        ({"case": "a"}, "c.jsonl", 2),
        ({"case": "7"}, "suite.yaml", 3),
        ({"key": "checks"}, "suite.yaml", 4),
        ({"key": "agent"}, "suite.yaml", 5),
        ({"key": "hooks"}, "suite.yaml", None),
        ({}, "suite.yaml", None),
    ],
)
def test_a_later_error_is_placed_at_its_case_or_key(suite, where, file, line):
    error = refuse_at(suite, "no good", **where)
    assert (error.file.name, error.line) == (file, line)


def test_the_message_survives_a_suite_that_has_since_gone(suite):
    suite.path.unlink()
    assert str(refuse_at(suite, "no good", case="a")) == f"{suite.path}: no good"
