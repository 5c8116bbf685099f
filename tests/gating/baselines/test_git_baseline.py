import json
import os
import signal
import subprocess
import sys

import pytest

from shiphold.records.folder import RunFolder
from shiphold.runner.conditions import agent_differences
from tests.gating.baselines.git_project import BROKEN, CASES, GOOD, rates, wait_until

ONCE = ("--repeats", 1)
APART = {"main": 1, "working tree": pytest.approx(5 / 6)}
AS_TEXT = "import sys\nfrom pkg.logic import run\nprint(run(sys.stdin.read()))\n"
FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {init!r}) if name == "pkg" else None

sys.meta_path.append(Finder)
"""
SHOP = """
ORDERS = {}
def seed(request): ORDERS[request.world] = request.input
def fetch(world): return ORDERS[world].upper()
"""
SHOPPER = "import shiphold, shop\ndef run(text): return shop.fetch(shiphold.current_trial().world)"


def git_state(repo):
    return {file: file.read_bytes() for file in (repo.folder / ".git").rglob("*") if file.is_file()}


def make_venv(folder):
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", folder])
    return folder / "bin/python", next(folder.glob("lib/*/site-packages"))


def test_a_broken_case_is_blocked_by_name_and_the_repository_is_left_alone(repo):
    repo.write("agent.py", "import os\nprint('{'); os.write(1, b'noise')\n" + GOOD)
    repo.commit()
    for hook in ("post-checkout", "post-index-change"):
        repo.write(f".git/hooks/{hook}", "#!/bin/sh\ntouch .git/hook-ran\n").chmod(0o755)
    repo.write("agent.py", BROKEN)
    os.utime(repo.folder / "suite.yaml", (1, 1))
    before = git_state(repo)
    ran = repo.project.installed("gate", "suite.yaml", "--against", "main", "--json")
    assert ran.status == 3
    assert ran.card["comparisons"][0]["regressed_cases"] == ["c3"]
    assert ran.card["gate_changes"] == []
    assert git_state(repo) == before
    assert not list(repo.temporary.iterdir())


def test_a_harmless_change_ships(repo):
    repo.shell_agent()
    repo.commit()
    repo.write("agent.sh", "tr a-z A-Z # tidied")
    ran = repo.gate()
    assert (ran.status, rates(ran)) == (0, {"main": 1, "working tree": 1})


def test_the_baseline_has_the_name_model_and_params_of_its_commit(repo):
    agent = """
        import shiphold
        def run(text):
            trial = shiphold.current_trial()
            is_right = (trial.variant, trial.model, trial.params) == ("live", "m1", {"k": 1})
            return shiphold.Reply(text.upper() if is_right else text, usage={"cost_usd": 1})
    """
    repo.write("agent.py", agent)
    repo.suite(variants=[{"name": "live", "model": "m1", "params": {"k": 1}}])
    repo.commit()
    repo.suite(variants=[{"name": "live", "model": "m2"}])
    assert rates(repo.gate(*ONCE)) == {"main": 1, "live": 0}


@pytest.mark.parametrize("install", ["pth", "finder"])
def test_a_console_script_imports_its_own_commit_under_an_editable_install(repo, install):
    python, packages = make_venv(repo.folder / ".venv")
    if install == "pth":
        (packages / "project.pth").write_text(str(repo.folder / "src"))
    else:
        (packages / "finder.py").write_text(
            FINDER.format(init=f"{repo.folder}/src/pkg/__init__.py")
        )
        (packages / "project.pth").write_text("import finder")
    repo.write(".venv/bin/answer", f"#!{python}\n{AS_TEXT}").chmod(0o755)
    repo.project.env["PATH"] += f":{python.parent}"
    repo.write(".gitignore", ".venv\n__pycache__\n")
    repo.write("src/pkg/__init__.py", "")
    repo.write("src/pkg/logic.py", GOOD)
    repo.suite(agent={"command": ["answer"], "io": "text"})
    repo.commit()
    repo.write("src/pkg/logic.py", BROKEN)
    assert rates(repo.gate(*ONCE)) == APART


@pytest.mark.parametrize("kind", ["python", "command"])
def test_absolute_paths_into_the_working_tree_lead_to_the_checkout(repo, kind):
    repo.project.env["PYTHONPATH"] = str(repo.folder / "src")
    repo.write("src/pkg/logic.py", GOOD)
    script = repo.write("main.py", AS_TEXT)
    command = {"command": [sys.executable, str(script)], "io": "text"}
    repo.suite(agent={"python": "pkg.logic:run"} if kind == "python" else command)
    repo.commit()
    repo.write("src/pkg/logic.py", BROKEN)
    assert rates(repo.gate(*ONCE)) == APART


@pytest.mark.parametrize(
    "agent",
    [
        "import runpy\nrun = runpy.run_path({!r})['run']",
        "def run(text): return open({!r}).read()",
    ],
)
def test_a_baseline_that_reaches_into_the_working_tree_is_refused(repo, agent):
    repo.write("agent.py", agent.format(str(repo.write("logic.py", GOOD))))
    repo.commit()
    repo.write("logic.py", BROKEN)
    ran = repo.gate()
    assert ran.status == 2
    assert "logic.py, which is outside its own copy" in ran.stderr


def test_setup_builds_an_interpreter_that_lacks_shiphold(repo):
    agent = "import sys, shiphold\ndef run(t): return t.upper() if 'own' in sys.prefix else t"
    repo.write("agent.py", agent)
    repo.commit()
    setup = [sys.executable, "-m", "venv", "--without-pip", "own"]
    repo.suite(against={"setup": setup, "python": "own/bin/python"})
    assert rates(repo.gate(*ONCE)) == {"main": 1, "working tree": 0}
    assert not (repo.folder / "own").exists()


@pytest.mark.parametrize(
    ("agent", "keys", "words"),
    [
        ("import absent", {}, "No module named 'absent'"),
        ("import os; os._exit(7)", {}, "ended with status 7"),
        ("def run(other, more): ...", {}, "cannot take this input"),
        ("def run(text): raise KeyError", {}, "failed each of its first calls"),
        (GOOD, {"against": {"setup": ["sh", "-c", "echo no disk; exit 3"]}}, "no disk"),
        (GOOD, {"against": {"python": "venv/bin/python"}}, "checkout lacks"),
        (GOOD, {"agent": {"command": ["./absent"]}}, "was not found"),
        (GOOD, {"agent": {"command": [sys.executable, "-I", "agent.py"]}}, "-I or -E"),
        (GOOD, {"agent": {"http": "http://127.0.0.1:9/agent"}}, "one URL"),
        (GOOD, {"sources": ["agnet.py"]}, "matches no file"),
    ],
)
def test_a_baseline_that_cannot_run_is_refused(repo, agent, keys, words):
    repo.write("agent.py", agent)
    repo.suite(**keys)
    repo.commit()
    repo.write("agent.py", BROKEN)
    ran = repo.gate()
    assert ran.status == 2
    assert words in ran.stderr


def test_settings_come_along_and_other_ignored_files_only_when_shared(repo):
    repo.write(".gitignore", ".env\nindex.db\n")
    repo.write(".env", "")
    repo.write("index.db", "")
    repo.write(
        "agent.py", "def run(t): return open('.env').read() + open('index.db').read() + t.upper()"
    )
    repo.commit()
    repo.write("notes.txt", "")
    assert "lacks `index.db`" in repo.gate().stderr
    repo.suite(against={"share": ["index.db"]})
    assert rates(repo.gate(*ONCE)) == {"main": 1, "working tree": 1}


def test_an_ignored_file_is_missed_by_its_path_unless_it_is_a_caches_or_shipholds(repo):
    repo.shell_agent("tr a-z A-Z  # v, imports, raw, index.db")
    repo.write(".agent/.gitignore", "index.db")
    repo.commit()
    for folder, name in [(".pytest_cache", "v"), ("suite.trust/private", "imports")]:
        repo.write(f"{folder}/.gitignore", "*")
        repo.write(f"{folder}/{name}/file", "")
    repo.write(".agent/index.db", "")
    repo.shiphold("run", "suite.yaml", "--repeats", "1", "--out", "earlier")
    repo.write("notes.txt", "")
    assert repo.gate(*ONCE).card["gate_changes"] == [
        "The baseline's checkout lacked .agent/index.db (see `against.share`)."
    ]


def test_a_submodule_that_the_candidate_removed_is_missed(repo):
    repo.shell_agent("cat prompts/text && tr a-z A-Z")
    repo.git("add", "-A")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},prompts")
    repo.git("commit", "-qm", "change")
    repo.git("rm", "-q", "--cached", "prompts")
    repo.write("agent.sh", "tr a-z A-Z")
    assert "lacks `prompts`" in repo.gate().stderr


def test_gits_own_reason_is_given_when_it_refuses_the_repository(repo):
    repo.project.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    repo.project.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    assert "safe.directory" in repo.gate().stderr


def test_a_workspace_package_in_node_modules_is_the_baselines_own(repo):
    repo.write(".gitignore", "node_modules\n")
    repo.write("packages/own/run.sh", "tr a-z A-Z")
    repo.write("node_modules/other/run.sh", "sh node_modules/@app/own/run.sh")
    (repo.folder / "node_modules/@app").mkdir()
    (repo.folder / "node_modules/@app/own").symlink_to("../../packages/own")
    repo.suite(agent={"command": ["sh", "node_modules/other/run.sh"], "io": "text"})
    repo.commit()
    repo.write("packages/own/run.sh", "cat")
    assert rates(repo.gate(*ONCE)) == {"main": 1, "working tree": 0}


def test_hooks_share_memory_with_each_side_and_never_bring_the_candidate_along(repo):
    repo.write("shop.py", SHOP)
    repo.write("agent.py", SHOPPER)
    repo.suite(hooks={"seed": {"python": "shop:seed"}})
    repo.commit()
    repo.write("shop.py", SHOP.replace("upper", "lower"))
    assert rates(repo.gate(*ONCE)) == {"main": 1, "working tree": 0}
    repo.write("shop.py", SHOP.replace("request.input", "'x'"))
    assert "Move the hooks" in repo.gate().stderr


def test_todays_hooks_apply_to_the_baseline(repo):
    hooks = "import shop\ndef seed(request): shop.ORDERS[request.world] = {}"
    repo.write("shop.py", SHOP)
    repo.write("agent.py", SHOPPER)
    repo.write("world.py", hooks.format("'stale'"))
    repo.suite(hooks={"seed": {"python": "world:seed"}})
    repo.commit()
    repo.write("agent.py", SHOPPER + "\n")
    repo.write("world.py", hooks.format("request.input"))
    ran = repo.gate(*ONCE)
    assert rates(ran) == {"main": 1, "working tree": 1}
    assert ran.card["gate_changes"] == ["The code of a hook changed: world.py."]


def test_a_call_that_blocks_the_hosts_loop_times_out_alone(repo):
    agent = """
        import asyncio, time
        async def run(text):
            await asyncio.sleep(0.02)
            time.sleep(60 if text == "word3" else 0)
            await asyncio.sleep(0.02)
            return text.upper()
    """
    repo.write("agent.py", agent)
    repo.suite(timeout=1)
    repo.commit()
    repo.write("agent.py", GOOD)
    assert repo.gate(*ONCE).card["variants"]["main"]["outcomes"] == {"ok": 5, "timeout": 1}


def test_without_sources_any_file_is_a_change(repo):
    repo.shell_agent()
    repo.commit()
    assert repo.gate("--out", "first").codes == repo.gate().codes == ["unchanged"]
    repo.write("README.md", "new")
    assert repo.gate(*ONCE).card["agent_calls"] == 12


@pytest.mark.parametrize(
    ("file", "is_change"),
    [("README.md", False), ("labels/a.csv", False), ("prompts/new.txt", True), ("agent.sh", True)],
)
def test_with_sources_only_they_and_the_entry_file_are_changes(repo, file, is_change):
    repo.write("prompts/old.txt", "")
    repo.shell_agent(sources=["prompts"])
    repo.commit()
    repo.write(file, "cat")
    assert repo.gate(*ONCE).card["agent_calls"] == (12 if is_change else 0)


def test_another_variant_is_run_though_no_file_differs(repo):
    repo.suite(variants=[{"name": "main"}, {"name": "next", "model": "m2"}])
    commit = repo.commit()
    assert list(rates(repo.gate("--candidate", "next", *ONCE))) == ["main", "next"]
    assert list(repo.gate().card["variants"]) == [f"main@{commit[:7]}", "main", "next"]


def test_every_variant_is_a_candidate_unless_some_are_chosen(repo):
    repo.write("next.py", GOOD)
    variants = [{"name": "current"}, {"name": "candidate", "agent": {"python": "next:run"}}]
    repo.suite(variants=variants, sources=["*.py"])
    repo.commit()
    repo.write("README.md", "new")
    ran = repo.gate("--out", "runs/docs")
    assert (ran.status, set(ran.codes), ran.card["agent_calls"]) == (0, {"unchanged"}, 0)
    assert repo.shiphold("gate", "--resume", "runs/docs", "--json").codes == ran.codes
    repo.write("next.py", BROKEN)
    assert repo.gate().status == 3
    assert rates(repo.gate("--candidate", "current", *ONCE)) == {"main": 1, "current": 1}
    plan = repo.shiphold("plan", "suite.yaml", "--against", "main", "--json").card
    assert plan["candidates"] == ["current", "candidate"]


@pytest.mark.parametrize(
    "links",
    [
        {"src/live": "../texts"},
        {"src/live/prompt": "../../texts/prompt"},
        {"src/live": "../between", "between": "texts"},
    ],
)
def test_sources_are_followed_through_links(repo, links):
    repo.write("texts/prompt", "old")
    for name, target in links.items():
        (repo.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (repo.folder / name).symlink_to(target)
    repo.shell_agent(sources=["src"])
    repo.commit()
    assert repo.gate("--out", "runs/same").codes == ["unchanged"]
    repo.write("texts/prompt", "new")
    assert repo.gate("--out", "runs/other", *ONCE).card["agent_calls"] == 12
    for run, kinds in {"same": [], "other": ["code"]}.items():
        sides = RunFolder(repo.folder / "runs" / run).manifest().conditions.variants
        assert list(agent_differences(*sides.values())) == kinds


@pytest.mark.parametrize(("sources", "calls"), [(["prompt"], 12), ([], 12), (["agent.sh"], 0)])
def test_a_source_that_leads_out_of_the_repository_may_have_changed(repo, sources, calls):
    (outside := repo.temporary / "prompt").write_text("")
    (repo.folder / "prompt").symlink_to(outside)
    repo.shell_agent(sources=sources)
    repo.commit()
    assert repo.gate(*ONCE).card["agent_calls"] == calls


@pytest.mark.parametrize(("is_added", "folder"), [(True, "."), (False, "old")])
def test_a_renamed_suite_is_compared_with_what_it_was(repo, is_added, folder):
    def write(name, module, cases):
        rows = "".join(f"  - {json.dumps(case)}\n" for case in cases)
        return repo.write(name, f"agent: {{python: '{module}:run'}}\ncases:\n{rows}")

    (repo.folder / "suite.yaml").unlink()
    repo.write(f"{folder}/first.py", GOOD)
    earlier = write(f"{folder}/earlier.yaml", "first", CASES)
    repo.commit()
    earlier.unlink()
    repo.write("agent.py", BROKEN)
    write("suite.yaml", "agent", CASES[1:])
    if is_added:
        repo.git("add", "-A")
    before = git_state(repo)
    ran = repo.gate(*ONCE)
    assert rates(ran) == {"main": 1, "working tree": 0.8}
    assert ran.card["gate_changes"] == ["Removed 1 case: c0."]
    assert git_state(repo) == before


def test_hooks_are_not_run_from_another_depth(repo):
    repo.suite(hooks={"setup": {"command": ["true"]}})
    (repo.folder / "old").mkdir()
    (repo.folder / "suite.yaml").rename(repo.folder / "old/suite.yaml")
    repo.commit()
    repo.git("mv", "old/suite.yaml", "suite.yaml")
    assert "Merge the move" in repo.gate().stderr


def test_a_new_suite_of_an_agent_without_code_is_refused(repo):
    (repo.folder / "suite.yaml").unlink()
    repo.commit()
    repo.suite(agent={"llm": {"url": "http://127.0.0.1:9/v1", "model": "m1"}})
    ran = repo.gate()
    assert ran.status == 2
    assert "compared with itself" in ran.stderr


def test_a_change_to_the_agent_is_no_change_to_the_matrix(repo):
    repo.shell_agent(matrix={"models": ["m1", "m2"]})
    repo.commit()
    repo.suite(matrix={"models": ["m1", "m2"]}, agent={"command": ["cat"], "io": "text"})
    assert repo.gate(*ONCE).card["gate_changes"] == []
    repo.shell_agent(matrix={"models": ["m1"]})
    assert "`matrix` went from" in repo.gate(*ONCE).card["gate_changes"][0]


def test_the_pull_request_that_adds_the_suite_says_so(repo):
    (repo.folder / "suite.yaml").unlink()
    repo.commit()
    repo.suite()
    repo.write("agent.py", BROKEN)
    ran = repo.gate(*ONCE)
    assert rates(ran) == APART
    assert "does not exist at main" in ran.card["gate_changes"][0]


def test_changes_to_the_gate_are_listed(repo):
    repo.write("judge.py", "def fine(trial): return True")
    repo.suite(threshold=0.9, checks=[{"python": "judge:fine"}, {"regex": "W"}], sources=["*.py"])
    repo.commit()
    repo.write("judge.py", "def fine(trial): return 1 == 1")
    cases = [CASES[0] | {"input": "other", "expect": "OTHER"}, *CASES[2:]]
    repo.suite(cases=cases, checks=[{"python": "judge:fine"}], sources=["agent.py"])
    assert repo.gate("--case", "c[23]", *ONCE).card["gate_changes"] == [
        "`threshold` was removed; it was 0.9.",
        "`sources` no longer covers judge.py.",
        "Removed 1 case: c1.",
        "Rewrote the input of 1 case: c0.",
        "Changed the expected outcome of 1 case: c0.",
        'The suite\'s check {"regex": "W"} was removed or changed.',
        "The code, schema or judge of a check changed: judge.py.",
    ]


def test_a_run_at_a_commit_has_the_identity_of_that_commits_baseline(repo):
    repo.write("cases.yaml", CASES)
    repo.suite(cases="cases.yaml")
    repo.commit()
    repo.shiphold("run", "suite.yaml", "--out", "runs/then", *ONCE)
    repo.write("labels/batch.jsonl", "{}")
    repo.write("cases.yaml", CASES[1:])
    repo.commit()
    repo.write("agent.py", BROKEN)
    repo.gate("--out", "runs/now", *ONCE)
    then, now = (RunFolder(repo.folder / "runs" / n).manifest().conditions for n in ("then", "now"))
    assert agent_differences(then.variants["default"], now.variants["main"]) == {}
    assert list(agent_differences(then.variants["default"], now.variants["working tree"])) == [
        "code"
    ]


def test_a_resume_keeps_to_the_recorded_commit(repo):
    repo.shell_agent()
    repo.commit()
    repo.write("agent.sh", "cat")
    assert repo.gate("--out", ".shiphold/run", "--max-agent-calls", 12).status == 4
    repo.git("commit", "-qam", "merged")
    resume = ("gate", "--resume", ".shiphold/run", "--json", "--max-agent-calls", 500)
    assert "cannot change --against" in repo.shiphold(*resume, "--against", "HEAD").stderr
    assert repo.shiphold(*resume).status == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_of_a_gate_that_is_stopped(repo, stop):
    import psutil

    mark = repo.temporary.with_suffix(".called")
    repo.write("agent.py", f"import time\ndef run(t): open({str(mark)!r}, 'w'); time.sleep(60)")
    repo.commit()
    repo.write("notes.txt", "")
    before = git_state(repo)
    process = repo.project.start("gate", "suite.yaml", "--against", "main")
    wait_until(mark.exists)
    children = psutil.Process(process.pid).children()
    process.send_signal(stop)
    repo.project.finish(process)
    wait_until(lambda: not list(repo.temporary.iterdir()))
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))
    assert git_state(repo) == before


def test_one_variant_is_shown_the_ways_to_give_a_baseline(repo):
    said = repo.shiphold("gate", "suite.yaml").stderr
    assert "--against" in said
    assert "--baseline-run" in said


def test_a_claim_about_a_population_needs_enough_cases(repo):
    repo.suite(gate={"claim": "population"})
    repo.commit()
    assert "fewer than 72 cases" in repo.gate().stderr


def test_command_hooks_prepare_the_folder_of_each_side(repo):
    repo.write(".gitignore", "made\n")
    repo.write("prepare.sh", "echo cat > made")
    hooks = {"setup": {"command": ["sh", "prepare.sh"]}}
    repo.suite(agent={"command": ["sh", "made"], "io": "text"}, hooks=hooks)
    repo.commit()
    repo.write("prepare.sh", "echo tr a-z A-Z > made")
    assert rates(repo.gate(*ONCE)) == {"main": 1, "working tree": 1}


def test_a_matrix_is_gated_against_the_baseline_cell_of_the_commit(repo):
    repo.suite(matrix={"models": ["m1", "m2"]})
    repo.commit()
    repo.gate("--matrix", "--out", "out", *ONCE)
    variants = repo.manifest("out")["conditions"]["variants"]
    models = {name: variant["model"] for name, variant in variants.items()}
    assert models == {"main": "m1", "m1": "m1", "m2": "m2"}
