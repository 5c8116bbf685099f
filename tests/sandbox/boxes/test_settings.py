import pytest

from shiphold.errors import InputError
from tests.runner.scratch import attempts, run
from tests.sandbox.boxes.scratch import detail, ended, said, write_boxed

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.mark.parametrize(
    ("sandbox", "message"),
    [
        ({"engine": "docker"}, "docker needs an `image`"),
        ({"engine": "bubblewrap", "image": "x"}, "takes no `image`"),
        ({"memory": 64}, "Did you mean `memory_mb`"),
        ({"env": {"A B": "x"}}, "name of an environment variable"),
        ({"mounts": ["."]}, "would show the agent .*suite.yaml"),
        ({"mounts": ["absent"]}, "does not exist"),
        ({"secrets_env": ["NOT_SET_HERE"]}, "NOT_SET_HERE is not set"),
        ({"endpoint": {"url": "http://127.0.0.1", "api_key_env": "NOT_SET"}}, "NOT_SET is not set"),
    ],
)
def test_unsound_settings_are_refused(project, sandbox, message):
    write_boxed(project, "true", sandbox)
    with pytest.raises(InputError, match=message):
        run(project)


def test_a_python_agent_cannot_have_a_sandbox(project):
    write_boxed(project, "true", agent={"python": "a:b", "sandbox": True})
    with pytest.raises(InputError, match="belongs to"):
        run(project)


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("""while read -r line; do echo '{"output": "done"}'; done; exit 9""", ("ok", True)),
        ("read -r line; echo half a line >&2; exit 9", ("crashed", None)),
    ],
)
def test_a_jsonl_agent_serves_one_request_in_each_sandbox(project, script, ending):
    agent = {"command": ["sh", "agent.sh"], "io": "jsonl", "sandbox": True}
    assert ended(project, script, agent=agent) == ending


@pytest.mark.parametrize("sandbox", [True, {"image": "some-image"}])
def test_with_no_engine_it_says_how_to_get_one(project, monkeypatch, sandbox):
    write_boxed(project, "true", sandbox)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="install bubblewrap"):
        run(project)


def test_a_sandbox_that_cannot_start_is_no_fault_of_the_agent(project, model):
    sandbox = {"endpoint": {"url": model.url}, "env": {"PATH": "/nowhere"}}
    assert ended(project, "echo done", sandbox) == ("harness_error", None)
    assert "an endpoint needs python3" in detail(project)


def test_mounts_are_read_only_and_at_their_own_paths(project):
    project.write(".tools/greet", "hello")
    script = "cat .tools/greet; touch .tools/new || echo ' and no more'"
    assert said(project, script, {"mounts": [".tools"]}) == "hello and no more"


def test_sources_say_what_the_code_is(project):
    for name in ("src/app.py", "src/.env", "notes.md"):
        project.write(name, "text")
    listed = said(project, "find . -type f | sort", sources=["src", "*.yaml"])
    assert listed.split() == ["./agent.sh", "./src/app.py"]


def test_followups_share_a_home_and_trials_do_not(project):
    cases = [{"id": "a", "input": "x", "followups": ["y"], "expect": "xy"}]
    write_boxed(project, "cat >>~/said; cat ~/said", cases=cases, repeats=2)
    run(project)
    assert [attempt["passed"] for attempt in attempts(project)] == [True, True]
