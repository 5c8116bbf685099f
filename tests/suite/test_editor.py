import json
from pathlib import Path

from jsonschema import Draft202012Validator

from shiphold.suite.schema.suite_file import Case, SuiteFile
from shiphold.suite.starter import schema_text

DOCS = Path(__file__).parents[2] / "docs"


def test_the_committed_schema_is_current():
    committed = json.loads((DOCS / "suite.schema.json").read_text(encoding="utf-8"))
    assert committed == json.loads(schema_text()), "run: shiphold schema > docs/suite.schema.json"


def test_an_editor_accepts_a_suite_and_flags_a_misspelt_key():
    Draft202012Validator.check_schema(schema := json.loads(schema_text()))
    editor = Draft202012Validator(schema)
    case = {"id": 1, "input": "x", "checks": [{"not": {"contains": "a"}}]}
    suite = {"agent": {"python": "a:b"}, "cases": ["c.csv", case]}
    assert editor.is_valid(suite)
    assert not editor.is_valid(suite | {"treshold": 0.9})


def test_the_manual_has_every_key():
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    keys = (*SuiteFile.__struct_encode_fields__, *Case.__struct_encode_fields__)
    assert [key for key in keys if f"| `{key}` |" not in manual] == []
