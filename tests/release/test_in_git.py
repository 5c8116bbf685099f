"""Releases of an agent whose versions are commits."""

from pathlib import Path

import pytest

import shiphold
from shiphold import InputError
from shiphold.gating.baselines.working_tree import WorkingTree
from shiphold.suite.load import load_suite


def change_agent(note):
    Path("agent.py").write_text(f"{Path('agent.py').read_text()}# {note}\n")


@pytest.fixture
def shop(file_shop):
    file_shop.suite({})
    file_shop.project.write(".gitignore", "__pycache__/\n.shiphold/runs/\n")
    file_shop.git("init", "-b", "main")
    file_shop.commit()
    return file_shop


def test_verdicts_leave_the_tree_clean_and_a_release_is_no_change_to_the_agent(
    shop, tmp_path_factory
):
    shiphold.run(shop.path, repeats=2, out=tmp_path_factory.mktemp("run"))
    assert (len(shop.logged("verdict")), shop.git("status", "--short")) == (1, "")
    shop.promote(first=True)
    shop.commit()
    assert shop.git("ls-files", "suite.release").count("\n") == 3
    assert len(shop.logged("verdict", "promotion")) == 2
    assert shiphold.gate(shop.path, against="HEAD~1").reasons[0].code == "unchanged"
    assert shop.promote().result == "unchanged"
    with pytest.raises(InputError, match="nothing to gate"):
        shop.gate(None)


def test_a_refusal_names_the_files_that_made_a_new_version(shop):
    shiphold.run(shop.path, repeats=2)
    for name in ("labels.csv", "labels/kind.csv", "suite.trust/calibrations.jsonl"):
        shop.project.write(name, "")
    shop.commit()
    assert "its commit: labels.csv)" in shop.refusal(None, first=True)["no_gate"].message
    shop.git("mv", "labels.csv", "labels")
    assert shop.promote(first=True).result == "promoted"


@pytest.mark.parametrize("is_committed", [False, True])
def test_shipholds_own_reports_are_no_part_of_the_agent(shop, is_committed):
    shop.start("default").commit()
    change_agent("second")
    shop.commit()
    assert shop.gate(None, markdown="a.md", html="a.html", junit="a.xml").verdict == "ship"
    shop.project.shiphold("history", shop.path, "--csv", "b.csv", "--html", "b.html")
    if is_committed:
        shop.commit()
        Path("a.md").unlink()
    assert shop.promote().result == "promoted"
    assert not WorkingTree(load_suite(shop.path)).conditions.variants["default"].code.dirty
    assert shiphold.gate(shop.path, against="HEAD").reasons[0].code == "unchanged"
    change_agent("third")
    assert shop.gate(None).verdict == "ship"


def test_a_report_that_replaces_a_file_of_the_agent_is_a_change(shop):
    shop.project.write("prompt.md", "Be kind.")
    shop.commit()
    shiphold.run(shop.path, repeats=2, markdown="prompt.md")
    assert "prompt.md" in shop.refusal(None, first=True)["no_gate"].message
    assert shiphold.gate(shop.path, against="HEAD").reasons[0].code != "unchanged"


def test_an_alias_is_rebuilt_from_the_commit_that_came_after_its_promotion(shop):
    change_agent("first")
    shop.start("default").commit()
    change_agent("second")
    shop.commit()
    assert shiphold.gate(shop.path, against="HEAD").reasons[0].code == "unchanged"
    assert list(shop.refusal(None)) == ["no_gate"]
    assert shop.gate(None).verdict == "ship"
    assert shop.promote(auto=True).result == "promoted"


def test_a_baseline_by_alias_goes_by_the_alias_and_resumes_under_it(shop):
    shop.start("default").commit()
    change_agent("second")
    shop.commit()
    options = ("--against", "@production", "--json")
    first = shop.project.shiphold("gate", shop.path, *options, "--max-agent-calls", 4).card
    assert first["comparisons"][0]["baseline"] == "@production"
    last = shop.project.shiphold(
        "gate", "--resume", first["run"], *options, "--max-agent-calls", 9999
    ).card
    assert (last["verdict"], last["comparisons"][0]["baseline"]) == ("ship", "@production")
    assert shop.promote(auto=True).result == "promoted"


def test_a_version_that_was_never_committed_cannot_be_rebuilt(shop):
    change_agent("first")
    shop.start("default")
    change_agent("second")
    with pytest.raises(InputError, match="v1, which cannot be rebuilt: the agent's code changed"):
        shop.gate(None)


def test_deleting_the_release_folder_does_not_make_a_promotion_the_first(shop):
    shop.start("default").commit()
    shop.git("rm", "-r", "suite.release")
    shop.commit()
    shiphold.run(shop.path, repeats=2)
    assert list(shop.refusal("default", first=True)) == ["alias_lost"]
    assert shop.promote(first=True, force=True, reason="a new start").result == "forced"


def test_a_loosened_gate_needs_a_person(shop):
    shop.start("default").commit()
    change_agent("second")
    shop.suite({}, gate={"max_pass_drop": 0.5})
    shop.gate(None)
    assert [each.code for each in shop.promote(auto=True).objections] == ["gate_changed"]
    promoted = shop.promote()
    assert promoted.result == "promoted"
    assert "max_pass_drop" in promoted.gate_changes[0]


def test_a_file_that_git_does_not_know_cannot_ride_on_a_ship(shop):
    shop.start("default").commit()
    change_agent("second")
    Path("prompt.txt").write_text("Be kind.")
    Path("report.html").touch()
    shop.gate(None)
    (objection,) = shop.promote().objections
    assert objection.message.endswith("neither tracks nor ignores: prompt.txt")
    shop.commit()
    assert "Without `sources`" in shop.promote().objections[0].message


def test_a_registry_in_the_repository_is_no_part_of_the_agent(shop):
    shop.suite({}, release={"mlflow": "sqlite:///registry.db"})
    before = WorkingTree(load_suite(shop.path)).conditions.variants["default"]
    Path("registry.db").touch()
    shop.commit()
    assert WorkingTree(load_suite(shop.path)).variant_that_is(before) == "default"


def test_the_logs_of_two_branches_merge_into_one_that_verifies(shop):
    shop.start("default").commit()
    for branch, repeats in (("one", 3), ("two", 4)):
        shop.git("switch", "-c", branch, "main")
        shiphold.run(shop.path, repeats=repeats)
        shop.commit()
    shop.git("merge", "one", "-m", "A merge")
    merged = shop.releases.verify()
    assert (merged.entries, len(merged.heads), merged.flaws) == (4, 2, ())
    shiphold.run(shop.path, repeats=2)
    assert len(shop.releases.verify().heads) == 1
