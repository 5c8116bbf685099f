import shutil
import subprocess
import sys

import pytest

import shiphold
from shiphold.records.privacy.secrets import Secrets
from tests.llm.loopback import serving
from tests.runner.scratch import PAIR, only, run, write_suite

SECRET = 'zq7Xw9/"Lm+4 Rv8Tk2Yp5Hd'
LEAKY = """
    from urllib.parse import quote, quote_plus
    import shiphold
    KEY = os.environ["SHOP_LOGIN"]

    def observe(request):
        return {KEY: KEY}

    def tell(trial):
        return shiphold.Checked(trial.input == 0, f"it lacks {KEY}", scores={f"of {KEY}": 1})

    def choke(trial):
        raise ValueError(KEY)

    def answer(n):
        if n == 0:
            raise ValueError(f"GET /orders?a={quote(KEY)}&b={quote_plus(KEY)} refused {KEY!r}")
        if n == 1:
            return Reply(outcome="budget_exceeded", error=KEY)
        calls = [{"name": KEY, "args": {KEY: json.dumps({"key": KEY})}, "result": [KEY]}]
        return Reply(KEY, tool_calls=calls, model_ids=[KEY], trace_id=KEY, scores={KEY: 1})
"""


def written(project):
    files = (file for file in project.folder.rglob("*") if file.is_file())
    return "".join(file.read_text() for file in files if file.name != "suite.yaml")


def test_a_planted_secret_reaches_no_file_and_no_form_of_output(project):
    project.env["SHOP_LOGIN"] = SECRET
    write_suite(
        project,
        LEAKY,
        cases=[{"id": n, "input": n, "followups": [n], "expect": "yes"} for n in range(3)],
        checks=[{"python": "agent:tell"}, {"python": "agent:choke"}],
        variants=PAIR,
        hooks={"observe": {"python": "agent:observe"}},
        secrets_env=["SHOP_LOGIN"],
    )
    reports = [f"--{form}=result.{form}" for form in ("html", "markdown", "junit")]
    shown = [
        project.shiphold("gate", "suite.yaml", "--out", "run", *reports),
        project.shiphold("regrade", "run", "--json"),
    ]
    assert "[secret:SHOP_LOGIN]" in written(project)
    assert "zq7X" not in written(project) + repr(shown)


@pytest.mark.parametrize("body", ["return text", "raise ValueError(text)"])
def test_no_part_of_a_secret_is_left_where_a_message_is_clipped(project, monkeypatch, body):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    agent = f"""
        def answer(n):
            text = "." * n * 7 + os.environ["SHOP_TOKEN"] + "." * 50
            {body}
    """
    write_suite(project, agent, cases=300, stop_after=999)
    run(project)
    assert written(project).count("zq7X") == 0


def test_keys_urls_and_headers_of_an_endpoint_are_not_stored(project, monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", "zq7X-login")
    monkeypatch.setenv("SHOP_TENANT", "zq7X-tenant")
    with serving() as server:
        server.answer({"error": "zq7X-login is no key of zq7X-tenant"}, 401)
        endpoint = {
            "url": f"{server.url}/chat?key=zq7X-url",
            "api_key_env": "SHOP_LOGIN",
            "headers": {"X-Plain": "zq7X-header"},
            "headers_env": {"X-Tenant": "SHOP_TENANT"},
        }
        write_suite(project, agent={"http": endpoint}, max_attempts=1)
        card = run(project)
    unreachable = shiphold.run(project.folder / "suite.yaml", out=project.folder / "run/closed")
    assert only(card).outcomes == {"auth_error": 2}
    assert "zq7X" not in written(project) + card.to_json() + unreachable.to_json()


def test_a_secret_in_a_failing_setup_is_not_stored(project, monkeypatch):
    monkeypatch.setenv("SHOP_DSN", SECRET)
    hooks = {"setup": {"command": ["sh", "-c", 'echo "no $SHOP_DSN" >&2; exit 1']}}
    write_suite(project, "def answer(n): return 'yes'", hooks=hooks)
    assert "zq7X" not in run(project).to_json() + written(project)


def test_a_secret_in_a_refusal_is_not_printed(project):
    project.env |= {"SHOP_TOKEN": SECRET, "SHOP_LOGIN": "zq7X"}
    source = "raise ValueError('bad key ' + os.environ['SHOP_TOKEN'] + os.environ['SHOP_LOGIN'])"
    write_suite(project, source, secrets_env=["SHOP_LOGIN"])
    ran = project.shiphold("run", "suite.yaml", "--junit", "result.xml")
    assert "bad key [secret:SHOP_TOKEN][secret:SHOP_LOGIN]" in ran.stderr
    assert "zq7X" not in written(project)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("SHOP_URL", "postgres://app:zq7X%2F1234@db/shop", "cannot reach {value}"),
        ("SHOP_URL", "postgres://app:zq7X%2F1234@db/shop", "wrong password zq7X/1234"),
        ("SHOP_URL", "redis://:zq7X@db", "cannot reach redis://:zq7X@db/0"),
        ("SHOP_TOKEN", "Bearer zq7X-1234", "unknown token zq7X-1234"),
        ("SHOP_KEY", "-----BEGIN KEY-----\nAAAA1111\nzq7X2222\n-----END KEY-----", "zq7X2222"),
        ("SHOP_PASSWORD", "zq7Xpässwort", r'{{"said": "zq7Xp\u00e4sswort"}}'),
    ],
)
def test_a_part_of_a_secret_or_another_spelling_is_scrubbed(monkeypatch, name, value, shown):
    monkeypatch.setenv(name, value)
    assert "zq7X" not in Secrets().scrub_text(shown.format(value=value))


def test_a_plain_word_that_is_a_password_in_a_url_is_left_elsewhere(monkeypatch):
    monkeypatch.setenv("SHOP_URL", "postgres://app:password@db/shop")
    secrets, said = Secrets(), "Reset your password at postgres://app:password@db"
    assert secrets.scrub(said) == "Reset your password at postgres://app[secret:SHOP_URL.1]db"
    assert secrets.restore(secrets.scrub(said)) == said


def test_a_regrade_sees_the_secret_that_the_first_grading_saw(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    cases = [{"id": "a", "input": 0, "checks": [{"contains": "Rv8"}]}]
    write_suite(project, "def answer(n): return os.environ['SHOP_TOKEN']", cases=cases)
    assert only(run(project)).pass_rate.value == 1
    assert only(shiphold.regrade(project.folder / "run")).pass_rate.value == 1
    monkeypatch.setenv("SHOP_TOKEN", "another-value")
    with pytest.raises(shiphold.InputError, match="the value that it had"):
        shiphold.regrade(project.folder / "run")


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        *[(f"A_{word}", "zq7Xzq7X", True) for word in ("KEY", "APIKEY", "TOKEN", "SECRET", "PAT")],
        *[(f"{word}_A", "zq7Xzq7X", True) for word in ("PASSWORD", "PASSWD", "CREDENTIAL", "DSN")],
        *[
            (name, "zq7Xzq7X", True)
            for name in ("API_KEY2", "openaiApiKey", "PGPASSWORD", "DB_PWD")
        ],
        *[(name, "zq7Xzq7X", False) for name in ("PWD", "MAX_TOKENS", "SSH_AUTH_SOCK", "BYPASS")],
        ("A_KEY", "zq7Xzq7", False),
        ("MONKEY_PATH", "zq7Xzq7X", False),
        ("NAMED", "zq7X", True),
        ("NAMED", "zq7", False),
    ],
)
def test_secrets_are_known_by_their_name_and_length(monkeypatch, name, value, is_secret):
    monkeypatch.setenv(name, value)
    assert Secrets(["NAMED"]).scrub([value]) == [f"[secret:{name}]" if is_secret else value]


LOADS_ITS_KEY = """
    import dotenv

    def answer(text):
        key = dotenv.dotenv_values(dotenv.find_dotenv())["SHOP_API_KEY"]
        raise RuntimeError(f"401 for {key}")

    if __name__ == "__main__":
        answer(input())
"""


@pytest.mark.parametrize("place", [".env", "backend/.env"])
@pytest.mark.parametrize(
    "keys",
    [
        {"agent": {"python": "backend.bot:answer"}},
        {"agent": {"python": "backend.bot:answer"}, "isolate": True},
        {"agent": {"command": [sys.executable, "backend/bot.py"]}},
    ],
)
def test_a_key_that_only_the_agent_loads_is_scrubbed(project, place, keys):
    project.write("backend/bot.py", LOADS_ITS_KEY)
    settings = project.write(place, '# keys\nexport SHOP_API_KEY="zq7Xw9Lm4Rv8" # live\n')
    project.write("suite.yaml", keys | {"cases": [{"id": "a", "input": "a", "expect": "a"}]})
    ran = project.finish(project.start("run", "suite.yaml", "--html", "result.html"))
    settings.unlink()
    everything = ran.stdout + ran.stderr + written(project)
    assert "401 for [secret:SHOP_API_KEY]" in everything
    assert "zq7Xw9Lm4Rv8" not in everything


def test_a_key_is_found_anywhere_in_the_repository_and_in_a_baselines_commit(project):
    def git(*args):
        identity = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        subprocess.run(["git", *identity, *args], cwd=project.folder, check=True)

    agent = {"command": ["sh", "-c", ". ../backend/.env; echo $SHOP_KEY"], "io": "text"}
    cases = [{"id": n, "input": n, "expect": "a"} for n in range(3)]
    project.write("evals/suite.yaml", {"agent": agent, "cases": cases, "repeats": 2})
    project.write("backend/.env", "SHOP_KEY=zq7X-old-key")
    for args in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        git(*args)
    settings = project.write("backend/.env", "SHOP_KEY=zq7X-new-key")
    ran = project.shiphold("gate", "evals/suite.yaml", "--against", "main", "--html", "result.html")
    settings.unlink()
    shutil.rmtree(project.folder / ".git")
    everything = ran.stdout + ran.stderr + written(project)
    assert "[secret:SHOP_KEY]" in everything
    assert "[secret:SHOP_KEY.v2]" in everything
    assert "zq7X" not in everything


def test_each_value_of_a_variable_is_scrubbed_and_restored(tmp_path, monkeypatch):
    monkeypatch.setenv("A_KEY", "from-the-shell")
    (tmp_path / ".env").mkdir()
    (tmp_path / ".env.local").write_text("not a setting\nA_KEY=from-the-file\nB=not-secret")
    (tmp_path / ".env.example").write_text("A_KEY=your-key-here")
    secrets, text = Secrets([tmp_path]), "from-the-shell from-the-file your-key-here not-secret"
    assert secrets.scrub(text) == "[secret:A_KEY] [secret:A_KEY.v2] your-key-here not-secret"
    assert secrets.restore(secrets.scrub(text)) == text
