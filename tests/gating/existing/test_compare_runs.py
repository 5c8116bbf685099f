"""Comparing runs: one declared variable, and builds that were run in parts."""

import shutil

import pytest

import shiphold

CASES = [
    {"id": f"c{i}", "input": f"q{i}", "expect": "yes", "category": "ab"[i % 2]} for i in range(20)
]
ONE = {"name": "v", "model": "a"}
MODEL = {"variants": [ONE | {"model": "b"}]}
MODEL_AND_PARAMS = {"variants": [ONE | {"model": "b", "params": {"heat": 1}}]}


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("agent.py", "async def answer(text): return 'yes'")

    def make(out, keys=None, command=shiphold.run, **options):
        usual = {"agent": {"python": "agent:answer"}, "cases": CASES, "variants": [ONE]}
        command(project.write("suite.yaml", usual | (keys or {})), out=out, **options)
        return out

    return make


def trials(card):
    return [variant.trials for variant in card.variants.values()]


@pytest.mark.parametrize(
    ("keys", "variable"),
    [
        ({}, None),
        (MODEL, None),
        (MODEL, "model"),
        (MODEL_AND_PARAMS, ["model", "params"]),
        (MODEL_AND_PARAMS, ["model", "prompt"]),
        ({"timeout": 5}, "timeout"),
    ],
)
def test_runs_that_differ_only_in_the_variable_are_compared(run, keys, variable):
    assert shiphold.compare(run("old"), run("new", keys), variable=variable).verdict == "ship"


@pytest.mark.parametrize(
    ("keys", "variable", "said"),
    [
        (MODEL, "prompt", "add --variable model$"),
        (MODEL_AND_PARAMS, "model", "add --variable params$"),
        ({"timeout": 5}, None, "add --variable timeout$"),
        ({"shared_world": True}, None, "add --variable hooks$"),
        (MODEL, "modle", "Did you mean `model`"),
    ],
)
def test_an_undeclared_difference_is_refused(run, keys, variable, said):
    with pytest.raises(shiphold.InputError, match=said):
        shiphold.compare(run("old"), run("new", keys), variable=variable)


def test_the_command_lists_each_difference_and_the_flags_to_add(project, run):
    sides = run("old"), run("new", MODEL_AND_PARAMS)
    refused = project.shiphold("compare", *sides)
    assert (refused.status, refused.stderr.count("\n  - ")) == (2, 2)
    flags = refused.stderr.rpartition(" add ")[2].split()
    assert project.shiphold("compare", *sides, *flags).status == 0


def test_a_variable_cannot_be_checked_on_a_results_file(project):
    path = project.write("r.csv", "variant,case,passed\na,x,1\nb,x,1\n")
    with pytest.raises(shiphold.InputError, match="records no conditions"):
        shiphold.compare(path, variable="model")


def test_parts_are_one_side_as_a_folder_with_commas_or_in_a_list(project, run):
    parts = [run(f"parts/{category}", category=category) for category in "ab"]
    new = run("new", MODEL)
    for side in ("parts", ",".join(parts)):
        ran = project.shiphold("compare", side, new, "--json")
        assert (ran.status, ran.card["comparisons"][0]["cases"]) == (0, 20)
    assert trials(shiphold.compare(new, parts)) == [100, 100]


def test_the_trials_of_a_case_in_several_parts_are_pooled(run):
    parts = [run("first", repeats=2), run("second", repeats=3, category="a")]
    shutil.copytree("first", "copy")
    assert trials(shiphold.report([*parts, "first", "copy"])) == [70]


def test_a_stored_trial_counts_once(run):
    two = {"variants": [ONE, {"name": "w", "model": "b"}]}
    run("store", two, variant="v", repeats=2)
    for out in ("first", "second"):
        run(out, two, shiphold.gate, baseline_run="store", repeats=2)
    assert trials(shiphold.report("first,second")) == [40, 80]
    assert trials(shiphold.report("first,store")) == [40, 40]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (MODEL, "not parts of one build"),
        ({"timeout": 5}, "timeout"),
        ({"checks": [{"regex": "y"}]}, "checks of cases changed"),
        ({"variants": [ONE | {"name": "w"}]}, "no variant in common"),
        ({"threshold": 0.5}, "different policies"),
    ],
)
def test_parts_that_are_not_one_build_are_refused(run, keys, said):
    with pytest.raises(shiphold.InputError, match=said):
        shiphold.report([run("first"), run("second", keys)])


def test_a_part_that_is_missing_or_on_both_sides_is_refused(run):
    first, second = run("first"), run("second")
    with pytest.raises(shiphold.InputError, match="secnd is not a run"):
        shiphold.report("first,secnd")
    with pytest.raises(shiphold.InputError, match="same results"):
        shiphold.compare([first, second], second)


def test_a_part_that_was_cut_short_holds(run):
    parts = [run("first"), run("second", max_agent_calls=7)]
    assert shiphold.report(parts).hold == "unmeasured"


def test_report_applies_a_suites_bounds_to_a_results_file(project):
    project.write("r.csv", "case,passed\nx,1\ny,0\n")
    project.write("suite.yaml", {"threshold": 0.9})
    assert project.shiphold("report", "r.csv").status == 0
    assert project.shiphold("report", "r.csv", "--suite", "suite.yaml").status == 3


def test_a_named_column_reaches_the_policy_in_one_file_or_two(project):
    for name, tone in [("old.csv", 0.9), ("new.csv", 0.2)]:
        rows = "".join(f"c{i},1,{tone}\n" for i in range(50) for _ in range(3))
        project.write(name, f"case,passed,tone\n{rows}")
    suite = project.write("suite.yaml", {"gate": {"metrics": [{"name": "tone", "min": 0.5}]}})
    old, new = project.folder / "old.csv", project.folder / "new.csv"
    assert shiphold.report(new, suite=suite).verdict == "block"
    assert shiphold.compare(old, new, suite=suite).verdict == "block"
    assert shiphold.compare(new, old, suite=suite).verdict == "ship"


def test_a_suite_may_ask_about_a_check_that_the_runs_policy_did_not(project, run):
    sides = [run("first"), run("second")], run("new", MODEL)
    rule = {"name": "expect", "max": 0.5}
    suite = project.write("policy.yaml", {"gate": {"metrics": [rule]}})
    assert shiphold.compare(*sides, suite=suite).verdict == "block"
    assert [shiphold.report(side, suite=suite).verdict for side in sides] == ["block", "block"]


def test_quoted_eval_files_stay_in_sight_when_runs_are_joined(project, run):
    project.write("agent.py", "async def answer(text): return 'see suite.yaml'")
    card = shiphold.compare([run("first"), run("second")], run("new"))
    assert card.exposure.quoted == ("suite.yaml",)
