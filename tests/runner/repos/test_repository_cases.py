import os
import shutil

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.gating.existing.regrade import regrade
from shiphold.suite.load import load_suite
from shiphold.trust.cases.screens import screen_suite
from tests.conftest import Project
from tests.runner.scratch import attempts, commit_all, gate, git, resume, run
from tests.sandbox.boxes.conftest import model as model
from tests.sandbox.boxes.conftest import scratch as scratch
from tests.sandbox.boxes.scratch import after, detail, ended, said, write_boxed

pytestmark = pytest.mark.usefixtures("scratch")

FIX = "echo right >answer.txt"


def write_case(project, checks=(), **repo):
    project.write("cases/fix/repo/answer.txt", "wrong\n")
    project.write("cases/fix/repo/.gitignore", "build/\n")
    project.write("cases/fix/hidden/tests/test.sh", "grep right answer.txt")
    repo = {"check": "sh tests/test.sh"} | repo
    project.write("cases/fix/case.yaml", {"input": "Fix it", "repo": repo, "checks": checks})


def solve(project, script, checks=(), settings=None, **repo):
    write_case(project, checks, **repo)
    return ended(project, script, cases="cases/*", **settings or {})


def changed(project):
    return {file["path"]: (file["change"], file["lines"]) for file in after(project)["changed"]}


def test_a_gate_blocks_a_candidate_that_no_longer_fixes_the_repository(project):
    write_case(project)
    shutil.copytree(project.folder / "cases/fix", project.folder / "cases/again")
    reply = """echo '{"output": "I edited answer.txt"}'"""
    script = f"grep -q good && test ! -e seen && {FIX}; touch seen; {reply}"
    agent = {"command": ["sh", "agent.sh"], "sandbox": True}
    variants = [{"name": "old", "model": "good"}, {"name": "new", "model": "bad"}]
    write_boxed(project, script, cases="cases/*", agent=agent, variants=variants, repeats=6)
    card = gate(project)
    assert card.verdict == "block"
    assert [each.pass_rate.value for each in card.variants.values()] == [1, 0]


def test_a_wrong_answer_fails_with_the_end_of_the_checks_output(project):
    assert solve(project, "true", check="echo out; echo err >&2; exit 3") == ("ok", False)
    assert "exited with 3, not 0: out\nerr" in detail(project)
    assert after(project)["diff"] == ""


def test_the_diff_is_a_patch_that_git_applies(project):
    project.write("cases/fix/repo/old.txt", "one\n-- two\n")
    script = f"{FIX}; rm old.txt; mkdir -p a/b; printf new >a/b/c; chmod +x .gitignore; touch empty"
    assert solve(project, script) == ("ok", True)
    assert changed(project) == {
        ".gitignore": ("changed", 0),
        "a/b/c": ("added", 1),
        "answer.txt": ("changed", 2),
        "empty": ("added", 0),
        "old.txt": ("removed", 2),
    }
    repo = Project(project.folder / "cases/fix/repo")
    git(repo, "apply", project.write("patch", after(project)["diff"]))
    assert (repo.folder / "a/b/c").read_text() == "new"
    assert not (repo.folder / "old.txt").exists()


def test_the_agent_gets_one_commit_and_no_hidden_test(project):
    script = f'test "$(git rev-list --count HEAD)$(git status -s)" = 1 || exit 9; {FIX}'
    script += f"; test ! -e tests -a ! -e {project.folder}/cases/fix/hidden"
    assert solve(project, script) == ("ok", True)


def test_what_the_agent_does_to_git_hides_nothing_and_runs_nothing(project):
    marker = project.folder / "ran"
    script = f"""
        git config core.fsmonitor 'touch {marker}'; git config filter.x.clean 'touch {marker}'
        echo '* filter=x -diff' >.gitattributes; echo '*' >.gitignore; echo '*' >.git/index
        echo text >quiet.txt; {FIX}
    """
    assert solve(project, script) == ("ok", True)
    assert [*changed(project)] == [".gitattributes", ".gitignore", "answer.txt", "quiet.txt"]
    assert not marker.exists()


def test_changes_to_ignored_files_are_in_neither_the_diff_nor_the_check(project):
    setup = "mkdir build; echo 'exit 1' >build/tool"
    script = "echo 'exit 0' >build/tool; mkdir __pycache__; touch __pycache__/a.pyc"
    assert solve(project, script, setup=setup, check="sh build/tool") == ("ok", False)
    assert changed(project) == {}


def test_links_that_lead_out_are_not_followed(project):
    private = project.write("outside/private.txt", "private words")
    script = f"ln -s {private.parent} tests; ln -s {private} notes; {FIX}"
    checks = [
        {"file": {"path": path, "contains": "private"}} for path in ("notes", "tests/private.txt")
    ]
    assert solve(project, script, checks) == ("ok", False)
    assert attempts(project)[0]["checks"] == {
        "exit_status": "pass",
        "file": "fail",
        "file#2": "fail",
    }
    assert os.listdir(private.parent) == ["private.txt"]  # noqa: PTH208
    assert "private words" not in str(after(project))


def test_special_and_binary_files_are_listed_and_cannot_meet_a_limit_on_lines(project):
    script = (
        r"mkfifo pipe; printf 'a\0' >data; touch ':(top)x' $(printf '\377') 'a" + f"\nb'; {FIX}"
    )
    assert solve(project, script, [{"diff": {"max_lines": 99}}]) == ("ok", False)
    assert [*changed(project)] == [":(top)x", "a\nb", "answer.txt", "data", "pipe", "\\xff"]
    assert "no lines to count: data, pipe" in detail(project)


def test_a_file_and_a_folder_may_take_each_others_place(project):
    project.write("cases/fix/repo/folder/inner", "text")
    script = "rm -r folder answer.txt; echo a >folder; mkdir answer.txt; echo b >answer.txt/b"
    assert solve(project, script, check="cat folder answer.txt/b") == ("ok", True)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("truncate -s 1T huge", "over 256 MiB"),
        ("seq 2001 | xargs touch", "the limit is 2,000"),
        ("for n in 1 2 3 4 5; do yes $(seq 200) | head -c 1000000 >$n; done", "diff is over"),
        ("mkdir -p $(printf '%0200d/' $(seq 25))", "too long"),
    ],
)
def test_a_repository_beyond_the_limits_counts_against_the_agent(project, scratch, script, cause):
    assert solve(project, script, settings={"max_attempts": 3}) == ("unparseable", None)
    assert cause in detail(project)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("script", ["echo sleep 99 >run.sh", "echo yes >run.sh", "rm run.sh"])
def test_an_agent_that_breaks_the_check_fails(project, script):
    project.write("cases/fix/repo/run.sh", "true")
    assert solve(project, script, check="sh run.sh", check_timeout=0.2) == ("ok", False)


@pytest.mark.parametrize(
    ("repo", "cause"),
    [
        ({"setup": ["true", "echo no compiler; exit 2"]}, "exited with 2: no compiler"),
        ({"setup": "sleep 99", "setup_timeout": 0.2}, "not set up within 0.2 s"),
        ({"url": "absent", "commit": "a" * 40}, "does not appear to be a git repository"),
    ],
)
def test_a_setup_that_fails_is_an_operational_outcome(project, repo, cause):
    assert solve(project, FIX, **repo) == ("harness_error", None)
    assert cause in detail(project)


def test_setup_and_check_are_outside_the_agents_time(project):
    slow = {"setup": "sleep 0.6", "check": "sleep 0.6"}
    assert solve(project, FIX, settings={"timeout": 0.5}, **slow) == ("ok", True)
    assert attempts(project)[0]["latency_ms"] < 600


@pytest.mark.parametrize("is_allowed", [False, True])
def test_only_a_setup_that_asks_for_it_has_the_network(project, model, is_allowed):
    fetch = f"python3 -c 'import socket; socket.create_connection({model.server_address!r})'"
    fetch = fetch.replace("('127.0.0.1'", '("127.0.0.1"')
    found = solve(project, FIX, setup=fetch, check=f"! {fetch}", setup_network=is_allowed)
    assert found == (("ok", True) if is_allowed else ("harness_error", None))


def test_a_url_is_fetched_once_at_its_commit(project):
    upstream = Project(project.folder / ".upstream")
    upstream.write("answer.txt", "then\n")
    commit_all(upstream)
    commit = git(upstream, "rev-parse", "HEAD").strip()
    upstream.write("answer.txt", "later\n")
    commit_all(upstream)
    repo = {"url": upstream.folder.as_uri(), "commit": commit, "check": "grep then answer.txt"}
    cases = [{"id": n, "input": "Go", "repo": repo} for n in range(2)]
    assert run_passes(write_boxed(project, "true", cases=cases))
    shutil.rmtree(upstream.folder)
    assert run_passes(project.folder / "suite.yaml", "second")


def run_passes(suite, out="first"):
    (variant,) = shiphold.run(suite, out=suite.parent / out).variants.values()
    return variant.pass_rate.value == 1


def test_checks_on_files_and_on_the_diff(project):
    project.write("cases/fix/repo/docs/guide.md", "A guide")
    passing = [
        {"file": {"path": "./docs/guide.md", "contains": "guide", "regex": "^A"}},
        {"file": {"path": "answer.txt", "exact": "right\n"}},
        {"file": {"path": "absent", "exists": False}},
        {"diff": {"max_files": 2, "max_lines": 3, "must_change": ["*.txt", "app/[id]"]}},
        {"diff": {"must_not_change": ["docs/", "answer"]}},
    ]
    failing = [
        {"file": {"path": "answer.txt", "contains": "wrong"}},
        {"not": {"file": {"path": "absent", "contains": "x"}}},
        {"file": {"path": "docs", "exists": False}},
        {"diff": {"max_files": 1}},
        {"diff": {"max_lines": 2}},
        {"diff": {"must_change": "docs"}},
        {"diff": {"must_not_change": "**/answer.txt"}},
        {"diff": {"must_not_change": "./app"}},
        {"exit_status": 1},
    ]
    solve(project, f"{FIX}; mkdir -p 'app/[id]'; echo a >'app/[id]/page'", passing + failing)
    assert [*attempts(project)[0]["checks"].values()] == ["pass"] * 5 + ["fail"] * 9


def test_regrading_needs_no_sandbox_and_trusts_no_stale_result(project, monkeypatch):
    solve(project, FIX)
    monkeypatch.setenv("PATH", "")
    added = [{"file": {"path": name, "regex": "."}} for name in ("answer.txt", ".gitignore")]
    write_case(project, [*added, {"diff": {"max_lines": 1}}])
    regrade(project.folder / "run", None)
    project.write("cases/fix/hidden/tests/test.sh", "false")
    regrade(project.folder / "run", None)
    first, second = (grade["checks"] for grade in project.lines("run/grades.jsonl"))
    assert first == {"exit_status": "pass", "file": "pass", "file#2": "error", "diff": "fail"}
    assert second["exit_status"] == "error"


@pytest.mark.parametrize(
    ("file", "difference"),
    [("repo/new.txt", "the input of cases"), ("hidden/new.sh", "the checks of cases")],
)
def test_a_resume_notices_another_repository_or_hidden_test(project, file, difference):
    solve(project, FIX)
    project.write(f"cases/fix/{file}", "new")
    with pytest.raises(InputError, match=difference):
        resume(project)


@pytest.mark.parametrize("isolate", [False, True])
def test_a_baseline_from_git_runs_its_own_code_on_todays_repository(project, isolate):
    write_case(project)
    write_boxed(project, FIX, cases="cases/*", repeats=2, isolate=isolate)
    commit_all(project)
    project.write("agent.sh", "true")
    project.write("cases/fix/hidden/tests/more.sh", "true")
    card = shiphold.gate(project.folder / "suite.yaml", against="HEAD", out=project.folder / "run")
    assert [variant.pass_rate.value for variant in card.variants.values()] == [1, 0]
    manifest = (project.folder / "run/manifest.json").read_text()
    assert "Changed the check command or hidden tests of 1 case" in manifest


@pytest.mark.parametrize(
    ("case", "settings", "message"),
    [
        ({"repo": {"path": ".", "check": "x"}}, {}, "holds this case"),
        ({"repo": {"path": "r", "hidden": "r/h", "check": "x"}}, {}, "would see them"),
        ({"repo": {"path": "absent", "check": "x"}}, {}, "there is no folder `absent`"),
        ({"repo": {"check": "x"}}, {}, "needs a `path`"),
        ({"repo": {"path": "r"}}, {}, "nothing checks the case"),
        ({"repo": {"path": "r/h", "hidden": "r"}}, {}, "nothing would run the hidden tests"),
        ({"repo": {"url": "u", "commit": "main"}}, {}, "all 40 digits"),
        ({"repo": {"url": "http://a:b@127.0.0.1/r", "commit": "a" * 40}}, {}, "credentials"),
        ({"repo": {"path": "r"}, "checks": [{"exit_status": 0}]}, {}, "Give `repo` a `check`"),
        ({"checks": [{"diff": {"max_files": 1}}]}, {}, "has no `repo`"),
        ({"checks": [{"diff": {}}]}, {}, "give `max_files`"),
        ({"checks": [{"file": {"path": "../x"}}]}, {}, "inside the repository"),
        ({"repo": {"path": "r", "check": "x"}}, {"agent": {"command": ["x"]}}, "in a sandbox"),
    ],
)
def test_an_unsound_case_is_refused_at_its_line(project, case, settings, message):
    project.write("r/h/file", "text")
    write_boxed(project, "true", cases=[{"id": "a", "input": "Go", **case}], **settings)
    with pytest.raises(InputError, match=message) as refusal:
        run(project)
    assert refusal.value.line == 1


@pytest.mark.parametrize(
    ("check", "solution", "finding"),
    [
        ("sh tests/test.sh", None, "not_run"),
        ("sh tests/test.sh", "right", "pass"),
        ("sh tests/tets.sh", "right", "fail"),
        ("pytets", None, "fail"),
    ],
)
def test_the_screens_find_a_check_that_nothing_could_pass(project, check, solution, finding):
    write_case(project, check=check)
    if solution:
        project.write("cases/fix/solution/answer.txt", solution)
    (screen,) = screen_suite(load_suite(write_boxed(project, "", cases="cases/*"))).screens
    assert (screen.reference, bool(screen.faults)) == (finding, finding == "fail")


def test_a_setup_that_fails_in_a_screen_is_named(project):
    write_case(project, setup="exit 3")
    with pytest.raises(InputError, match="on the case `fix`, the setup command"):
        screen_suite(load_suite(write_boxed(project, "", cases="cases/*")))


def test_a_judge_is_shown_that_nothing_changed(project):
    source = "def ask(r): return {'answers': {'q': 'no'}, 'rationale': r['state']['diff']}"
    project.write("judging.py", source)
    checks = [{"judge": {"question": "Is it right?", "sees": ["diff"]}, "name": "right"}]
    solve(project, "true", checks, {"judge": {"python": "judging:ask"}})
    assert attempts(project)[0]["checks"]["right"] == "fail"


def test_a_guard_that_is_nearly_a_path_is_refused(project):
    write_case(project, [{"diff": {"must_not_change": ["conftest.py", "tests", "answers.txt"]}}])
    with pytest.raises(InputError, match=r"no `answers\.txt` .* Did you mean `answer\.txt`"):
        load_suite(write_boxed(project, "", cases="cases/*"))


def test_the_report_shows_the_diff_and_is_then_kept_from_the_agent(project):
    solve(project, FIX)
    project.shiphold(
        "report", "run", "--html", "report.html", "--junit", "report.xml", "--markdown", "report.md"
    )
    assert r"\n-wrong\n+right" in (project.folder / "report.html").read_text()
    project.write("card.json", shiphold.report(project.folder / "run").to_json())
    saved = project.shiphold("report", "run", "--markdown", "result.txt", "--junit", "junit")
    project.write("gate.log", saved.stdout)
    project.write("keys.env", "KEY=1")
    project.write("data/other.csv", "id,input,expect\na,1,2\n")
    project.write("data/facts.csv", "a,b\n")
    project.write("other.yaml", {"agent": {"command": ["cat"]}, "cases": "data/other.csv"})
    shutil.rmtree(project.folder / "run")
    seen = said(project, "find . -type f | sort")
    assert seen.split() == ["./agent.sh", "./data/facts.csv"]
