import numpy as np
import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.gating.existing.redundancy import redundancy
from shiphold.render.html import report_page


def results(project, rows, name="results.csv"):
    """`rows` has, for each case, the trials of each version, such as "110"."""
    lines = ["variant,case,trial,passed,category"] + [
        f"v{version},{case},{trial},{passed},{case[0]}"
        for case, versions in rows.items()
        for version, trials in enumerate(versions)
        for trial, passed in enumerate(trials)
    ]
    return project.write(name, "\n".join(lines))


def run(project, name):
    shiphold.run(project.folder / "suite.yaml", repeats=2, out=project.folder / "runs" / name)
    return project.folder / "runs"


def test_cases_are_sorted_by_the_majority_of_each_version(project):
    rows = {"a1": ["111", "000"], "a2": ["110", "111"], "a3": ["000", "100"], "b1": ["111", ""]}
    found = redundancy([results(project, rows)])
    assert {case.case: case.kind for case in found.cases} == {
        "a1": "discriminating",
        "a2": "always_pass",
        "a3": "always_fail",
    }
    assert found.discriminating_fraction.value == pytest.approx(1 / 3)
    assert (found.unpaired_cases, found.proposal.review, found.proposal.prune) == (
        ["b1"],
        ["a3"],
        [],
    )


def test_churn_follows_the_hardest_cases(project):
    rows = {"a1": "00", "a2": "01", "a3": "10"} | {f"b{n}": "11" for n in range(7)}
    (churn,) = redundancy([results(project, rows)]).churn
    assert (churn.stayed, churn.left, churn.entered) == (["a1"], ["a2"], ["a3"])
    assert churn.overlap == pytest.approx(1 / 3)


@pytest.mark.parametrize("seed", range(12))
def test_pruning_never_changes_a_paired_test(project, seed):
    random = np.random.default_rng(seed)
    chances = random.choice([1, 1, 1, 0.5, 0], size=random.integers(4, 60))
    repeats = random.integers(1, 5)
    rows = {
        f"{'abc'[n % 3]}{n}": ["".join(map(str, random.binomial(1, p, repeats))) for _ in range(3)]
        for n, p in enumerate(chances)
    }
    proposal = redundancy([results(project, rows)]).proposal
    assert {case[0] for case in rows.keys() - proposal.prune} == set("abc")
    assert all("0" not in "".join(rows[case]) for case in proposal.prune)
    for whole, pruned in ((each.whole, each.pruned) for each in proposal.rechecks):
        assert pruned.cases == whole.cases - len(proposal.prune)
        assert (pruned.gains, pruned.losses) == (whole.gains, whole.losses)
        assert pruned.detectable_effect == pytest.approx(whole.detectable_effect)


def test_repeats_of_one_build_are_one_version(suite_of, project):
    suite_of({"expect": "a"})
    run(project, "first")
    suite_of({"expect": "a"}, variants=[{"name": "renamed"}])
    alone = redundancy([run(project, "second")])
    assert [(c.check, c.trials, c.fired) for c in alone.checks] == [("expect", 4, 4)]
    with pytest.raises(InputError, match="have only: v0"):
        redundancy([results(project, {"a1": ["10"]})])
    suite_of({"expect": "a"}, variants=[{"name": "default", "params": {"Refund it": "a"}}])
    found = redundancy([run(project, "third")])
    versions = [(version.name, version.trials) for version in found.versions]
    assert versions == [("default (first)", 4), ("default (third)", 2)]


def test_a_rewritten_case_is_not_compared_with_its_past(suite_of, project):
    suite_of({"expect": "a"}, {"expect": "a"})
    run(project, "first")
    suite_of({"expect": "a"}, {"expect": "Refund it"}, variants=[{"name": "new", "model": "m"}])
    found = redundancy([run(project, "second")])
    assert (found.discriminating, found.rewritten_cases) == (0, ["c1"])


def test_the_command_keeps_guards_and_says_how_checks_fire(suite_of, project):
    checks = [{"contains": "x", "name": "x"}, {"regex": "x", "name": "also"}, {"contains": "y"}]
    passing = {"input": "a", "expect": "a"}
    suite_of(
        {"input": "xy", "checks": checks},
        {"input": "x", "checks": checks},
        *[passing] * 6,
        passing | {"id": "quality", "set": "quality_estimate"},
        passing | {"id": "cell", "covers": ["rare"]},
        variants=[{"name": "old"}, {"name": "new", "params": {"xy": "y"}}],
    )
    runs = run(project, "both")
    found = redundancy([runs])
    assert {c.check: (c.fired, c.alone, c.always_with) for c in found.checks} == {
        "contains": (4, 4, []),
        "x": (2, 0, ["also"]),
        "also": (2, 0, ["x"]),
        "expect": (0, 0, []),
    }
    assert (found.proposal.guards, len(found.proposal.prune)) == (["cell"], 6)
    assert "Prune 6 cases" in project.shiphold("cases", "redundancy", runs).stdout


def test_the_report_of_one_version_says_how_checks_fire(suite_of, project):
    suite = suite_of({"input": "x", "checks": [{"contains": "y"}, {"regex": "x"}]})
    page = report_page.render(shiphold.run(suite.path, repeats=2, out=project.folder / "run"))
    assert all(text in page for text in ("In the trials of default", "never fires"))
