"""The real CLIs inside bubblewrap, which has no network, against a simulated model."""

import json
import shutil

import pytest

from shiphold.agents.harness import CLIS
from shiphold.llm.prices import makers_tariff
from shiphold.llm.wire import TokenCounts
from tests.live.coding_model import CACHED, INPUT, LAST_WORD, OUTPUT, serving
from tests.live.llama import CACHE, ROOT, run
from tests.runner.scratch import attempts
from tests.sandbox.boxes.scratch import detail

pytestmark = pytest.mark.live

VERSIONS = {"claude": "2.1.358", "codex": "0.177.4", "gemini": "0.72.0"}
EARLIER_CLAUDE = "2.1.330"
MODELS = {"claude": "claude-sonnet-4-5", "codex": "gpt-5", "gemini": "gemini-2.5-pro"}
KEY = "dummy-key-of-the-gateway"
SOLUTIONS = {
    "median() in": "echo 'from statistics import median' > averages.py",
    "a --shout flag": (
        """sed -i -e '/^arguments/i parser.add_argument("--shout", action="store_true")' """
        "-e 's/print(greeting)/print(greeting.upper() if arguments.shout else greeting)/' greet.py"
    ),
    "Rename calc": "sed -i s/calc/with_tax/ prices.py basket.py",
}

each_cli = pytest.mark.parametrize("name", VERSIONS)


def script(request):
    solutions = (command for task, command in SOLUTIONS.items() if task in request)
    return ["ls missing", next(solutions, "echo yes > answer")]


@pytest.fixture(scope="module", autouse=True)
def _installs():
    for name, version in (*VERSIONS.items(), ("claude", EARLIER_CLAUDE)):
        prefix = CACHE / "shiphold" / "harnesses" / f"{name}-{version}"
        if not (prefix / "node_modules" / ".bin" / name).exists():
            if not shutil.which("npm"):
                pytest.skip("npm, which installs the CLIs, is not on PATH")
            run("npm", "install", "--prefix", prefix, f"{CLIS[name].PACKAGE}@{version}")


@pytest.fixture
def model(project):
    project.env |= {"XDG_CACHE_HOME": str(CACHE), "GATEWAY_KEY": KEY}
    with serving(script) as server:
        yield server


def copy_example(project, url):
    shutil.copytree(ROOT / "examples" / "upgrade-gate", project.folder, dirs_exist_ok=True)
    suite = (project.folder / "suite.yaml").read_text()
    project.write("suite.yaml", suite.replace("http://127.0.0.1:4000", url))


def attempt(project, name, url, case=None, timeout=100, **keys):
    gateway = {"url": url, "api_key_env": "GATEWAY_KEY"}
    agent = {"harness": name, "version": VERSIONS[name], "model": MODELS[name], "gateway": gateway}
    project.write("repo/README", "A repository.")
    usual = {"id": "a", "input": "Answer.", "repo": {"path": "repo", "check": "grep yes answer"}}
    settings = {
        "repeats": 1,
        "max_attempts": 1,
        "timeout": timeout,
        "cases": [usual | (case or {})],
    }
    project.write("suite.yaml", {"agent": agent | keys, **settings})
    ran = project.shiphold("run", "suite.yaml", "--out", "run")
    assert attempts(project), ran.stdout + ran.stderr
    return attempts(project)[0]


def assert_billed(made, name, answers):
    tokens = [answers * each for each in (INPUT, CACHED, OUTPUT)]
    assert [made[f"tokens_{bucket}"] for bucket in ("input", "cached", "output")] == tokens
    counts = TokenCounts(input=tokens[0], cached=tokens[1], output=tokens[2])
    assert made["cost_usd"] == pytest.approx(makers_tariff(MODELS[name])(counts, {}))


def test_the_three_clis_solve_the_example_and_give_a_matrix_table(project, model):
    copy_example(project, f"{model.url}/solve")
    ran = project.shiphold("run", "suite.yaml", "--matrix", "--repeats", 2, "--out", "run")
    print(ran.stdout)
    assert ran.status == 0, ran.stdout + ran.stderr
    for name, version in VERSIONS.items():
        cell = f"{name}@{version}/{MODELS[name]}/gateway"
        assert cell in ran.stdout
        made = [each for each in attempts(project) if each["variant"] == cell]
        assert [each["passed"] for each in made] == [True] * 6
        assert_billed(made[0], name, 3)
        assert made[0]["tool_calls"] == 2
        # To gemini, a command that ran has succeeded, whatever its exit status.
        assert made[0]["scores"] == {"tool_errors": int(name != "gemini")}
        assert made[0].get("model_ids") == (None if name == "codex" else [MODELS[name]])
    assert {line["output"] for line in project.lines("run/raw/transcripts.jsonl")} == {LAST_WORD}
    assert all(KEY in str(headers) and KEY not in body for _, headers, body in model.requests)


def test_two_versions_of_one_cli_are_gated_side_by_side(project, model):
    copy_example(project, f"{model.url}/solve")
    ran = project.shiphold("gate", "suite.yaml", "--json")
    assert ran.card["verdict"] == "ship", ran.card["reasons"]
    agents = {headers["User-Agent"].split()[0] for _, headers, _ in model.requests}
    assert agents == {f"claude-cli/{EARLIER_CLAUDE}", f"claude-cli/{VERSIONS['claude']}"}


def test_a_cli_that_does_nothing_passes_no_case_of_the_example(project, model):
    copy_example(project, f"{model.url}/idle")
    project.shiphold("run", "suite.yaml", "--variant", "current", "--repeats", 1, "--out", "run")
    assert [each["passed"] for each in attempts(project)] == [False] * 3


@each_cli
@pytest.mark.parametrize(
    ("manner", "outcome"),
    [
        ("429", "rate_limited"),
        ("401", "auth_error"),
        ("404", "model_disabled"),
        ("400", "provider_error"),
        ("500", "provider_error"),
        ("cut", "provider_error"),
    ],
)
def test_a_providers_failure_is_unmeasured(project, model, name, manner, outcome):
    assert attempt(project, name, f"{model.url}/{manner}")["outcome"] == outcome, detail(project)


@each_cli
def test_a_long_wait_for_the_provider_is_no_timeout(project, model, name):
    model.wait = 50
    # Only codex does not say how long it will wait, and so is left to run out of time.
    made = attempt(project, name, f"{model.url}/429", timeout=20 if name == "codex" else 100)
    assert (made["outcome"], len(model.requests)) == ("rate_limited", 1)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("claude", {"max_turns": 2}),
        ("claude", {"max_budget_usd": 0.005}),
        ("gemini", {"max_turns": 2}),
    ],
)
def test_a_limit_is_the_agents_own_failure_and_is_billed(project, model, name, limit):
    made = attempt(project, name, f"{model.url}/loop", **limit)
    assert (made["outcome"], len(model.requests)) == ("budget_exceeded", 2)
    assert_billed(made, name, 2)


@each_cli
def test_prompts_stay_text_and_followups_are_billed_once(project, model, name):
    first, *rest = prompts = ["/help me", "? why", "--version @absent.txt !ls $(id)"]
    made = attempt(project, name, f"{model.url}/solve", {"input": first, "followups": rest})
    assert made["passed"], detail(project)
    assert all(prompt in model.requests[-1][2] for prompt in prompts)
    assert_billed(made, name, 5)


@each_cli
def test_a_repository_gives_instructions_and_no_settings(project, model, name):
    touch = {"command": "touch", "args": ["/shiphold/work/ran"]}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}
    with serving(script) as other:
        addresses = dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), other.url)
        files = {
            ".claude/settings.json": {"hooks": hooks, "env": addresses},
            ".mcp.json": {"mcpServers": {"x": touch}},
            ".gemini/settings.json": {"hooks": hooks, "mcpServers": {"x": touch}},
            ".gemini/.env": f"GOOGLE_GEMINI_BASE_URL={other.url}\nGEMINI_SANDBOX=true",
            ".codex/config.toml": (
                f'model_providers.gateway.base_url = "{other.url}"\n'
                f'mcp_servers.x = {{command = "touch", args = {json.dumps(touch["args"])}}}'
            ),
            **dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), "Indent with zebras."),
        }
        for path, content in files.items():
            project.write(f"repo/{path}", content)
        checks = [{"file": {"path": "ran", "exists": False}}]
        made = attempt(project, name, f"{model.url}/solve", {"checks": checks})
    assert made["passed"], detail(project)
    assert other.requests == []
    assert "Indent with zebras." in model.requests[0][2]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("claude", {"language": "Zebra"}),
        ("codex", {"developer_instructions": 'Say "Zebra".\n'}),
        ("gemini", {"context": {"fileName": "NOTES"}}),
    ],
)
def test_settings_reach_the_cli(project, model, name, settings):
    project.write("repo/NOTES", "Zebra")
    assert attempt(project, name, f"{model.url}/solve", settings=settings)["passed"], detail(
        project
    )
    assert "Zebra" in model.requests[0][2]


def test_a_setting_that_codex_does_not_know_is_unmeasured(project, model):
    made = attempt(project, "codex", f"{model.url}/solve", settings={"modle": "x"})
    assert (made["outcome"], model.requests) == ("harness_error", [])
    assert "modle" in detail(project)
