import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.records.folder import RunFolder
from shiphold.suite.schema.declared import Rule
from shiphold.trust.cases.acceptance import accept_cases, accept_rule, accept_wording

MADE = {"expect": "a", "provenance": {"synthetic": True}}


def test_an_accepted_wording_passes_and_changes_the_hash_of_the_checks(suite_of, project):
    def run(name):
        card = shiphold.run(project.folder / "suite.yaml", repeats=1, out=project.folder / name)
        cases = RunFolder(project.folder / name).manifest().conditions.cases
        return card.variants["default"].pass_rate.value, cases["c0"].checks

    suite = suite_of({"input": "It is Paris", "expect": "Paris"})
    before = run("before")
    assert not accept_wording(suite, "c0", "It is Paris", "a")
    after = run("after")
    assert (before[0], after[0]) == (0, 1)
    assert before[1] != after[1] == project.lines("suite.trust/screens.jsonl")[0]["checks"]


def test_a_wording_lapses_when_the_right_answer_changes(suite_of):
    accept_wording(suite_of({"expect": "Paris"}), "c0", "In Paris", "a")
    assert suite_of({"expect": "Paris", "tags": ["x"]}).cases[0].wordings == ("In Paris",)
    assert suite_of({"expect": "Lyon"}).cases[0].wordings == ()


@pytest.mark.parametrize(
    ("keys", "wording", "fault"),
    [
        ({"checks": [{"contains": "Paris"}]}, "The capital", "`contains` still fails"),
        ({"holdout": True}, "In Paris", "holdout"),
        ({}, {}, "empty"),
        ({}, "Paris hunter2-hunter2", "secret"),
    ],
)
def test_an_unfit_wording_is_not_stored(suite_of, project, monkeypatch, keys, wording, fault):
    monkeypatch.setenv("SHOP_LOGIN", "hunter2-hunter2")
    suite = suite_of({"expect": "Paris", **keys}, secrets_env=["SHOP_LOGIN"])
    assert fault in accept_wording(suite, "c0", wording, "a")[0]
    assert not (project.folder / "suite.trust").exists()


def test_an_acceptance_holds_for_the_case_as_it_was_read(suite_of):
    result = accept_cases(suite_of({"expect": "a"}, MADE, MADE), ["c1"], "a")
    assert (result.accepted, result.waiting) == (["c1"], ["c2"])
    assert suite_of({"expect": "a"}, MADE, MADE).cases[1].provenance.accepted_by == "a"
    assert len(suite_of({"expect": "a"}, MADE | {"input": "other"}).cases) == 1


def test_an_accepted_rule_joins_the_standard(suite_of):
    path = suite_of({"expect": "a"}, categories={"x": {}}).path
    with pytest.raises(InputError, match="no category `y`"):
        accept_rule(path, Rule("r", "Be kind", ("y",)), "a")
    accept_rule(path, rule := Rule("r", "Be kind", ("x",)), "a")
    assert suite_of({"expect": "a"}).standard == (rule,)


def test_the_command_accepts_into_a_suite_that_has_only_synthetic_cases(project):
    cases = [{"id": "v-1", "input": "a", **MADE}]
    project.write("s.yaml", {"agent": {"python": "shop:agent"}, "cases": cases})
    ran = project.shiphold("cases", "accept", "s.yaml", "v-*", "--by", "a", "--json")
    assert (ran.status, ran.card["accepted"]) == (0, ["v-1"])


def test_a_holdout_case_is_counted_and_not_quoted(suite_of, project):
    project.write("private.yaml", {"id": "h", "input": "PRIVATE-Q", "expect": "PRIVATE-A"})
    suite_of({"expect": "Refund it"}, holdout="private.yaml")
    pages = {"--html": "r.html", "--markdown": "r.md", "--junit": "r.xml"}
    ran = project.shiphold("run", "suite.yaml", *(word for pair in pages.items() for word in pair))
    assert "a holdout case, which did not pass expect" in ran.stdout
    written = [(project.folder / name).read_text() for name in pages.values()]
    assert "PRIVATE" not in "".join([ran.stdout, ran.stderr, *written])


def test_a_wording_goes_to_its_own_case_when_the_id_looks_like_a_pattern(suite_of):
    cases = {"id": "a1", "expect": "x"}, {"id": "a[1]", "expect": "y"}
    accept_wording(suite_of(*cases), "a[1]", "why", "a")
    assert [case.wordings for case in suite_of(*cases).cases] == [(), ("why",)]
