from pathlib import Path

import pytest
import yaml

import shiphold
from shiphold.errors import InputError
from shiphold.planning.margin import recommend_margin
from shiphold.suite.load import load_suite
from shiphold.workflows import Sources, set_up_ci
from tests.vcs.simulated_runner import ROOT, git

QUICK, SLOW = ".github/workflows/shiphold.yml", ".github/workflows/shiphold-slow.yml"
COPY = ".github/actions/shiphold/action.yml"


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    git(project.folder, "init", "--quiet")
    return project


def set_up(folder=".", calls=400, action=None, install=None):
    return set_up_ci(Path(folder), calls, Sources(action, install))


def suite(**settings):
    cases = [{"id": n, "input": n, "expect": n} for n in range(20)]
    return {"agent": {"python": "agent:answer"}, "cases": cases, **settings}


def read(project, name):
    return yaml.safe_load((project.folder / name).read_text())


def last_step(project, workflow):
    (job,) = read(project, workflow)["jobs"].values()
    return job["steps"][-1]


def test_a_new_starter_holds_its_own_budget_and_a_margin_to_fit(project):
    files = project.shiphold("init", "evals", "--ci", "--json").card["files"]
    with pytest.raises(InputError, match=r"shiphold\.yml: this file exists"):
        set_up("other", 100)
    starter = read(project, "evals/suite.yaml")
    assert files[-2:] == [QUICK, COPY]
    assert (starter["max_agent_calls"], "variants" in starter) == (400, False)
    assert 0.05 < starter["gate"]["max_pass_drop"] < 0.5
    assert "max-agent-calls" not in last_step(project, QUICK)["with"]
    assert (project.folder / COPY).read_text() == (ROOT / "action.yml").read_text()
    assert not (project.folder / "other").exists(), "the workflow was in the way"


def test_existing_suites_are_sorted_by_layer_and_left_as_they_are(project):
    golden = project.write("evals/my suite.yaml", suite())
    project.write("evals/safety.json", suite(layer="safety"))
    project.write("evals/more.yaml", {"cases": []})
    before = golden.read_text()
    _, steps = set_up()
    quick, slow = (last_step(project, name)["with"] for name in (QUICK, SLOW))
    assert (quick["suites"], slow["suites"]) == ("'evals/my suite.yaml'\n", "evals/safety.json\n")
    assert (quick["max-agent-calls"], golden.read_text()) == (400, before)
    assert "max_pass_drop: 0." in steps[0]
    assert read(project, SLOW)["permissions"] == {"contents": "read"}


def test_the_advice_goes_by_earlier_runs_and_gives_the_cap_that_keeps_the_margin(project):
    project.write("agent.py", "def answer(n): return n")
    path = project.write("suite.yaml", suite(gate={"max_pass_drop": 0.03}))
    shiphold.run(path)
    planned = shiphold.plan(path, max_agent_calls=400)
    advice, *rest = set_up()[1]
    assert f"raise the cap to {planned.needed.agent_calls}" in advice
    assert advice.endswith(f"max_pass_drop: {planned.recommended_margin}")
    assert planned.recommended_margin < recommend_margin(load_suite(path), 400)
    assert "noisy" not in str(rest)


def test_a_suites_own_cap_is_never_raised(project):
    project.write("a.yaml", suite(max_agent_calls=200))
    project.write("b.yaml", suite())
    set_up()
    assert last_step(project, QUICK)["with"]["max-agent-calls"] == 200


def test_a_folder_to_install_is_named_from_the_root(project):
    project.write("a.yaml", suite())
    set_up(install=str(project.folder / "vendor"))
    assert last_step(project, QUICK)["with"]["install"] == "./vendor"


def test_variants_that_are_urls_are_gated_against_no_commit_in_a_job_of_their_own(project):
    urls = [{"name": name, "agent": {"http": f"http://127.0.0.1:9/{name}"}} for name in "ab"]
    project.write("urls.yaml", suite(variants=urls))
    project.write("slow.yaml", suite(variants=urls, layer="safety"))
    project.write("one.yaml", suite(agent=urls[0]["agent"]))
    project.write("code.yaml", suite())
    _, steps = set_up()
    own = QUICK.replace(".yml", "-http.yml")
    quick, http, slow = (last_step(project, name)["with"] for name in (QUICK, own, SLOW))
    assert (quick.get("against"), http["against"], slow["against"]) == (None, "none", "none")
    assert (http["suites"], http["key"]) == ("urls.yaml\n", "gate-http")
    assert read(project, own)["concurrency"] != read(project, QUICK)["concurrency"]
    assert "one.yaml has one URL" in str(steps)


def test_the_nightly_rounds_fit_the_cap(project):
    project.write("a.yaml", suite(layer="rubric"))
    set_up(calls=80)
    assert "'--repeats 3'" in last_step(project, SLOW)["with"]["args"]


def test_workflows_go_to_the_root_and_name_suites_from_there(project, monkeypatch):
    root = project.folder
    monkeypatch.chdir(project.write("deep/er/suite.yaml", suite(layer="replay")).parent)
    set_up(action="acme/shiphold@v1")
    step = last_step(project, SLOW)
    assert (step["uses"], step["with"]["suites"]) == ("acme/shiphold@v1", "deep/er/suite.yaml\n")
    assert "install" not in step["with"]
    assert not (root / QUICK).exists()
    assert not (root / COPY).exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"install": "shiphold"}, "not published by name"),
        ({"install": "git+https://ada:word@127.0.0.1/shiphold"}, "password"),
        ({"install": "/opt/shiphold"}, "outside the repository"),
        ({"install": "git+file:///opt/shiphold"}, "outside the repository"),
        ({"install": "../shiphold"}, "outside the repository"),
        ({"action": "shiphold"}, "OWNER/REPO@REF"),
        ({"calls": 3}, "settle nothing"),
    ],
)
def test_bad_options_write_nothing(project, options, words):
    with pytest.raises(InputError, match=words):
        set_up(**options)
    assert [path.name for path in project.folder.iterdir()] == [".git"]


def test_the_options_of_ci_are_refused_without_it(project):
    assert project.shiphold("init", "--action", "acme/shiphold@v1").status == 2


def test_a_broken_suite_is_not_passed_over(project):
    project.write("evals/suite.yaml", "agent: {python: 'a:b'\ncases: [")
    with pytest.raises(InputError, match=r"evals/suite\.yaml:"):
        set_up()
