"""Harnesses in suites. A shell script stands in for the CLI, in real bubblewrap."""

import json
from pathlib import Path

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.gating.check import check_suite
from shiphold.suite.load import load_suite
from shiphold.suite.matrix import expand_matrix
from tests.runner.scratch import attempts, codes, commit_all, gate, resume, run

EXAMPLE = Path(__file__).parents[3] / "examples" / "upgrade-gate" / "suite.yaml"
GATEWAY = {"url": "http://127.0.0.1:1"}
CLAUDE = {"harness": "claude", "version": "1.0.0", "gateway": GATEWAY}
STAND_IN = """\
#!/usr/bin/env -S python3 -IS
import json, sys, time
if sys.argv[1] == "--version":
    sys.exit(print("VERSION (Claude Code)"))
seen = {"version": "VERSION", "argv": sys.argv, "prompt": sys.stdin.read()}
if "stall" in seen["prompt"]:
    retry = {"type": "system", "subtype": "api_retry", "error_status": 429, "retry_delay_ms": 1}
    print(json.dumps(retry), *["{}"] * ("later" in seen["prompt"]), sep="\\n", flush=True)
    time.sleep(600)
use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {}}
back = {"type": "tool_result", "tool_use_id": "t", "is_error": True}
for kind, block in ("assistant", use), ("user", back):
    print(json.dumps({"type": kind, "message": {"model": "m", "content": [block]}}))
total = 2 if "--continue" in sys.argv else 1
keys = "inputTokens outputTokens cacheReadInputTokens cacheCreationInputTokens costUSD".split()
counted = {"m": dict.fromkeys(keys, total) | {"costBasis": "list"}}
ending = {"type": "result", "subtype": "success", "is_error": False, "modelUsage": counted}
print(json.dumps(ending | {"result": json.dumps(seen)}))
"""


@pytest.fixture(autouse=True)
def _cache(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.folder / "cache"))


def install(project, version, folder=None):
    folder = folder or f"cache/shiphold/harnesses/claude-{version}"
    text = STAND_IN.replace("VERSION", version)
    project.write(f"{folder}/node_modules/.bin/claude", text).chmod(0o755)


def write(project, agent=CLAUDE, case=None, **settings):
    cases = [{"id": "a", "input": "go", "checks": [{"contains": "argv"}], **(case or {})}]
    return project.write("suite.yaml", {"agent": agent, "repeats": 1, "cases": cases} | settings)


def seen(project):
    lines = project.lines("run/raw/transcripts.jsonl")
    return {line["variant"]: json.loads(line["output"]) for line in lines}


def versions():
    return [{"name": "old"}, {"name": "new", "agent": CLAUDE | {"version": "2.0.0"}, "model": "b"}]


def test_two_versions_run_side_by_side_with_their_models_and_limits(project):
    install(project, "1.0.0", "tools")
    install(project, "2.0.0")
    write(project, CLAUDE | {"install": "tools", "model": "a", "max_turns": 3}, variants=versions())
    run(project)
    old, new = seen(project)["old"], seen(project)["new"]
    assert (old["version"], old["argv"][-2:]) == ("1.0.0", ["--model=a", "--max-turns=3"])
    assert (new["version"], new["argv"][-1]) == ("2.0.0", "--model=b")


def test_a_missing_cli_stops_the_gate_before_any_call_and_a_resume_goes_on(project):
    install(project, "1.0.0")
    write(project, variants=versions())
    card = gate(project)
    (reason,) = (reason for reason in card.reasons if reason.code == "cli_missing")
    assert (card.verdict, card.agent_calls) == ("hold", 0)
    prefix = project.folder / "cache/shiphold/harnesses/claude-2.0.0"
    assert f"npm install --prefix {prefix} @anthropic-ai/claude-code@2.0.0" in reason.message
    install(project, "2.0.0")
    assert resume(project, shiphold.gate).agent_calls == 2


def test_check_asks_each_cli_for_its_version(project):
    install(project, "1.0.0")
    install(project, "1.9.0", "cache/shiphold/harnesses/claude-2.0.0")
    assert check_suite(write(project)).variants == ["default"]
    with pytest.raises(InputError, match=r"it has 1\.9\.0\. Run `npm install"):
        check_suite(write(project, variants=versions()))


def test_a_raised_version_is_gated_against_the_committed_one(project):
    install(project, "1.0.0", "tools/1")
    install(project, "2.0.0", "tools/2")
    project.write(".gitignore", "tools")
    write(project, CLAUDE | {"install": "tools/1"})
    commit_all(project)
    write(project, CLAUDE | {"install": "tools/2", "version": "2.0.0"})
    assert gate(project, against="HEAD").agent_calls == 2
    versions = {name: each["version"] for name, each in seen(project).items()}
    assert (versions.pop("HEAD"), *versions.values()) == ("1.0.0", "2.0.0")


@pytest.mark.parametrize("found", ["1.0.01", "1.0.0-beta.1"])
def test_another_version_is_a_missing_cli(project, found):
    install(project, found, "tools")
    write(project, CLAUDE | {"install": "tools"})
    card = run(project)
    assert (card.exit_status(), card.agent_calls) == (4, 0)
    assert f"it has {found}" in card.reasons[codes(card).index("cli_missing")].message


def test_a_timeout_is_excused_only_while_the_provider_is_refusing(project):
    install(project, "1.0.0")
    cases = [{"id": text, "input": text, "expect": "x"} for text in ("stall", "stall later")]
    write(project, cases=cases, timeout=1.5, max_attempts=1)
    run(project)
    outcomes = {made["case"]: made["outcome"] for made in attempts(project)}
    assert outcomes == {"stall": "rate_limited", "stall later": "timeout"}


def test_a_followup_resumes_the_session_as_text_and_is_billed_once(project):
    install(project, "1.0.0")
    write(project, case={"followups": ["/logout"]})
    run(project)
    (last,) = seen(project).values()
    assert (last["argv"][-1], last["prompt"]) == ("--continue", "Message:\n/logout")
    (made,) = attempts(project)
    assert (made["cost_usd"], made["tool_calls"], made["scores"]) == (2, 2, {"tool_errors": 2})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": None}, "exact `version`"),
        ({"version": "latest"}, "exact `version`"),
        ({"version": "1.0.0/../x"}, "exact `version`"),
        ({"harness": "cladue"}, "claude"),
        ({"gateway": None}, "gateway: {url: https://api.anthropic.com, api_key_env: ANTHROPIC"),
        ({"harness": "codex", "max_turns": 3}, "codex cannot enforce `max_turns`"),
        ({"harness": "codex", "max_budget_usd": 1}, "codex cannot enforce `max_budget_usd`"),
        ({"harness": "gemini", "max_budget_usd": 1}, "gemini cannot enforce `max_budget_usd`"),
        ({"harness": "codex", "settings": {"a": None}}, "no null"),
        ({"sandbox": False}, "always runs in a sandbox"),
        ({"sandbox": {"endpoint": GATEWAY}}, "Move `sandbox.endpoint`"),
        ({"sandbox": {"image": "a"}, "install": "b"}, "`install` would not be used"),
    ],
)
def test_what_cannot_work_is_refused_with_the_line(project, changes, message):
    write(project, CLAUDE | changes)
    with pytest.raises(InputError, match=r"suite.yaml:1") as refusal:
        run(project)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"agent": {"command": ["cat"], "max_turns": 3}}, "belongs to a `harness`"),
        ({"variants": [{"name": "a", "params": {"effort": 1}}]}, "sent no `params`"),
        ({"case": {"input": " "}}, "must not be empty"),
        ({"matrix": {"agents": [{"agent": {"command": ["cat"]}}]}}, "needs a `name`"),
        ({"matrix": {"providers": [{"name": "a"}, {"name": "b"}]}}, "would show nothing"),
    ],
)
def test_what_would_be_ignored_is_refused(project, written, message):
    write(project, **written)
    with pytest.raises(InputError, match=message):
        run(project, matrix="matrix" in written)


def test_a_cell_has_its_providers_address_alias_and_key(project):
    providers = [
        {"name": "gateway"},
        {"name": "direct", "url": "http://127.0.0.1:2/v1/", "aliases": {"sonnet": "sonnet-direct"}},
    ]
    agent = CLAUDE | {"model": "sonnet", "gateway": GATEWAY | {"api_key_env": "KEY"}}
    first, second = expand_matrix(
        load_suite(write(project, agent, matrix={"providers": providers}))
    ).variants
    assert (first.name, first.agent.box.endpoint.api_key_env) == (
        "claude@1.0.0/sonnet/gateway",
        "KEY",
    )
    assert (second.name, second.model) == ("claude@1.0.0/sonnet/direct", "sonnet-direct")
    endpoint = second.agent.box.endpoint
    assert (endpoint.url, endpoint.api_key_env) == ("http://127.0.0.1:2", None)


def test_providers_may_give_the_only_gateway(project):
    matrix = {"providers": [{"name": "p", "url": "http://127.0.0.1:2", "api_key_env": "KEY"}]}
    suite = expand_matrix(load_suite(write(project, CLAUDE | {"gateway": None}, matrix=matrix)))
    assert [cell.name for cell in suite.variants] == ["claude@1.0.0/p"]
    assert {each for each in suite.secret_sources() if isinstance(each, str)} == {"KEY"}


def test_the_example_has_three_cases_and_a_cell_for_each_cli():
    suite = expand_matrix(load_suite(EXAMPLE))
    assert [bool(case.repo.hidden) for case in suite.cases] == [True] * 3
    assert [cell.name.partition("@")[0] for cell in suite.variants] == ["claude", "codex", "gemini"]
