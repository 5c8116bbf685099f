import threading

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.online.rollout.control.signer import Signer, generate
from shiphold.online.rollout.stamp import stamp_of
from tests.online.rollout.control.stage import eventually


def test_a_new_key_is_private_and_overwrites_nothing(project):
    made, file = project.shiphold("rollout", "keygen", "k.pem"), project.folder / "k.pem"
    key = file.read_text()
    assert Signer.from_pem(key).public_key in made.stdout
    assert key.splitlines()[1] not in made.stdout + made.stderr
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="File exists"):
        generate(file)
    assert file.read_text() == key


def test_a_damaged_key_is_not_repeated():
    with pytest.raises(InputError, match="not an unencrypted Ed25519 key") as refusal:
        Signer.from_pem("-----BEGIN PRIVATE KEY-----\nsecretsecret")
    assert "secretsecret" not in str(refusal.value)


def test_a_stamp_is_the_gated_version_until_the_agent_changes(project):
    project.write("agent.py", "def answer(n): return 'ok'")
    suite = {
        "agent": {"python": "agent:answer"},
        "variants": [{"name": "old"}, {"name": "new", "params": {"prompt": 2}}],
        "cases": [{"id": f"case-{n}", "input": n, "expect": "ok"} for n in range(5)],
    }
    project.write("suite.yaml", suite)
    with pytest.raises(InputError, match="`sources`"):
        stamp_of(project.folder / "suite.yaml", "new")
    project.write("suite.yaml", suite | {"sources": ["agent.py"]})
    gated = shiphold.gate(project.folder / "suite.yaml").conditions.variants["new"]
    stamp = project.shiphold("rollout", "stamp", "suite.yaml", "new").stdout.strip()
    assert stamp == f"new@{gated.version}"
    project.write("agent.py", "def answer(n): return 'no'")
    assert stamp_of(project.folder / "suite.yaml", "new") != stamp


@pytest.mark.live  # it needs chdb
def test_tick_kill_and_lift_from_cron(stage, project, github):
    stage.edit("settle: 0s", "list: public/chat.jwt\n    suite: evals/suite.yaml")
    stage.tick(), stage.tick()
    killed = project.shiphold("rollout", "kill", stage.file, "--reason", "Complaints")
    assert (killed.status, "KILLED" in killed.stdout, stage.claims["live"]) == (0, True, False)
    ticked = project.shiphold("rollout", "tick", stage.file)
    assert (ticked.status, github.pulls[0]["html_url"] in ticked.stdout) == (3, True)
    seen = project.shiphold("rollout", "analyze", stage.file, "--json")
    assert (seen.status, seen.card["status"]) == (3, "killed")
    lifted = project.shiphold("rollout", "lift", stage.file, "--reason", "Mended", "--json")
    assert (lifted.status, lifted.card["kill"]) == (0, None)
    logged = [line["detail"]["what"] for line in project.lines("evals/.shiphold/audit/suite.jsonl")]
    assert logged == [f"rollout.{what}" for what in ("lift", "step", "kill", "rollback", "lift")]
    assert (project.folder / "public/chat.jwt").exists()


@pytest.mark.live  # it needs chdb
def test_serve_kills_while_the_forge_hangs(stage, project, github, connect):
    stage.edit("settle: 0s", "every: 0.3s")
    stage.tick()
    release = threading.Event()
    github.before = lambda *_: release.wait(200) and None
    project.env |= {"GATEWAY_TOKEN": "g" * 16, "EVAL_TOKEN": "e" * 16}
    server = project.start("rollout", "serve", stage.file, "--port", 0)
    try:
        url = server.stderr.readline().strip().removesuffix("/v1/metrics")
        client = connect(stage.public_key, url=url, token="g" * 16)
        for unit in range(400):
            client.record(unit, got := client.assign(unit), {"resolved": got == "baseline"})
        assert client.flush()
        eventually(lambda: client.refresh() and not client.live)
        assert github.pulls == []
        release.set()
        assert eventually(lambda: github.listed) == [("Roll back chat", "open")]
    finally:
        release.set()
        server.terminate()
        project.finish(server)
