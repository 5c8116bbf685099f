"""The whole loop on a real Gitea and chdb, with simulated users."""

import random
import re
import time
from base64 import b64decode, b64encode
from contextlib import contextmanager

import pytest
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.sdk.metrics import Histogram, MeterProvider
from opentelemetry.sdk.metrics.export import AggregationTemporality, PeriodicExportingMetricReader

from shiphold.client import Rollout
from shiphold.vcs.forge import Forge
from shiphold.vcs.pull_requests import Branch, Change
from tests.live.gitea import serving
from tests.live.llama import free_port
from tests.online.rollout.control.stage import eventually
from tests.vcs.simulated_runner import bare_environment

pytestmark = pytest.mark.live

GATEWAY, BRANCH, REPOSITORY = "gateway-0123456789abcdef", "release/1", "/repos/a/agent"
UNITS = [f"user-{n}" for n in range(2000)]
FILE = """\
# The new prompt.
version: 1
rollout: chat
candidate: new
offline: scorecard.json
step: canary   # pull requests move this
rings:
  - {{name: half, percent: 50}}
  - {{name: all, percent: 100}}
steps:
  - {{name: canary, kind: canary, ring: half, bake: 1s}}
  - {{name: holdout, kind: holdout, ring: all, holdout: 40, bake: 1s}}
primary: {{metric: resolved, better: higher, margin: 0.15, max: 1}}
evidence: {{tokens: {{gateway: {{env: GATEWAY_TOKEN}}}}}}
control:
  forge: {{url: "{url}", repository: a/agent, branch: release/1, path: deploy/chat.yaml}}
  key: {{file: signing.pem}}
  every: 0.5s
  settle: 1s
  suite: suite.yaml
"""


class Repository:
    def __init__(self, gitea):
        gitea.add_user("a")
        self.gitea, self.token = gitea, gitea.token("a", "all")
        gitea.api("/user/repos", self.token, {"name": "agent", "auto_init": True})
        self.api("branches", {"new_branch_name": BRANCH})

    def api(self, path, payload=None):
        return self.gitea.api(f"{REPOSITORY}/{path}", self.token, payload)

    def add(self, path, text):
        self.api(
            f"contents/{path}", {"content": b64encode(text.encode()).decode(), "branch": BRANCH}
        )

    def read(self, path):
        return b64decode(self.api(f"contents/{path}?ref={BRANCH}")["content"]).decode()

    def pull(self, title):
        return eventually(lambda: [p for p in self.api("pulls") if p["title"] == title])[0]

    def listed(self):
        return [(pull["title"], pull["state"]) for pull in self.api("pulls?state=all&sort=oldest")]

    def merge(self, pull):
        def merged():
            path = f"/api/v1{REPOSITORY}/pulls/{pull['number']}/merge"
            try:
                self.gitea.fetch(
                    path, self.token, {"Do": "merge", "delete_branch_after_merge": True}
                )
            except AssertionError:  # Gitea is still checking it for conflicts
                return False
            return True

        eventually(merged)


@pytest.fixture
def repository():
    with serving() as gitea:
        yield Repository(gitea)


@contextmanager
def rolling_out(project, repository):
    project.env = bare_environment(project.folder)
    project.env |= {"GITHUB_TOKEN": repository.token, "GATEWAY_TOKEN": GATEWAY}
    project.write("agent.py", "def answer(n): return 'ok'")
    cases = [{"id": f"case-{n}", "input": n, "expect": "ok"} for n in range(40)]
    variants = [{"name": "old"}, {"name": "new", "params": {"prompt": 2}}]
    suite = {"agent": {"python": "agent:answer"}, "variants": variants, "cases": cases}
    suite["sources"] = ["agent.py"]
    gated = project.shiphold("gate", project.write("suite.yaml", suite), "--json")
    stamp = project.shiphold("rollout", "stamp", "suite.yaml", "new").stdout.strip()
    assert gated.status == 0
    file = project.write("chat.yaml", FILE.format(url=repository.gitea.api_url))
    repository.add("deploy/scorecard.json", gated.stdout)
    repository.add("deploy/chat.yaml", file.read_text())
    key = project.shiphold("rollout", "keygen", "signing.pem", "--json").card["public_key"]
    project.shiphold("rollout", "lift", file, "--reason", "The first start")
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = project.start("rollout", "serve", file, "--port", port)
    try:
        # It polls only when a test says so.
        options = {"url": url, "token": GATEWAY, "public_key": key, "poll_seconds": 3600}
        with Rollout("chat", candidate=stamp, **options) as client:
            eventually(lambda: client.refresh() and client.live)
            yield client, url
    finally:
        server.terminate()
        said = project.finish(server).stderr
    assert "FAILED" not in said


def traffic(client, candidate_rate):
    chance, rates = random.Random(0), {"baseline": 0.9, "candidate": candidate_rate}
    return [(u, v, int(chance.random() < rates[v])) for u in UNITS for v in [client.assign(u)]]


def export_with_the_sdk(url, measurements):
    exporter = OTLPMetricExporter(
        f"{url}/v1/metrics",
        headers={"Authorization": f"Bearer {GATEWAY}"},
        preferred_temporality={Histogram: AggregationTemporality.DELTA},
    )
    provider = MeterProvider([PeriodicExportingMetricReader(exporter, 3_600_000)])
    resolved = provider.get_meter("application").create_histogram("resolved")
    for unit, variant, value in measurements:
        names = {"experiment": "chat", "variant": variant, "unit": unit}
        resolved.record(value, {f"shiphold.{key}": name for key, name in names.items()})
    provider.shutdown()


def share(client):
    return sum(client.assign(unit) == "candidate" for unit in UNITS) / len(UNITS)


def test_a_good_candidate_ends_in_a_promotion(project, repository):
    with rolling_out(project, repository) as (client, url):
        export_with_the_sdk(url, traffic(client, 0.9))
        repository.merge(repository.pull("Advance chat to holdout"))
        eventually(lambda: client.refresh() and share(client) > 0.55)
        time.sleep(1)  # the step settles
        for unit, variant, value in traffic(client, 0.9):
            client.record(unit, variant, {"resolved": value})
        assert client.flush()
        promotion = repository.pull("Promote chat to everyone")
        assert "resolved is no worse" in promotion["body"]
        assert "<table>" in repository.gitea.fetch(f"/a/agent/pulls/{promotion['number']}")
        assert share(client) < 0.65
        repository.merge(promotion)
        eventually(lambda: client.refresh() and share(client) == 1)
    written = (project.folder / "chat.yaml").read_text().replace("step: canary", "step: holdout")
    assert repository.read("deploy/chat.yaml") == written.replace(
        "version", "status: complete\nversion"
    )
    assert len(repository.listed()) == 2
    project.shiphold("run", "suite.yaml", "--repeats", "1", "--html", "report.html")
    page = (project.folder / "report.html").read_text()
    assert all(each in page for each in ("Rollout chat", "COMPLETE", "resolved is no worse"))


def test_a_bad_candidate_is_killed_and_rolled_back(project, repository):
    with rolling_out(project, repository) as (client, url):
        export_with_the_sdk(url, traffic(client, 0.4))
        rollback = repository.pull("Roll back chat")
        assert share(client) > 0.45
        assert client.refresh()
        assert share(client) == 0
        assert re.search("KILLED.*resolved is worse", rollback["body"])
        assert project.shiphold("rollout", "tick", "chat.yaml").status == 3
        assert repository.listed() == [("Roll back chat", "open")]

        project.shiphold("rollout", "lift", "chat.yaml", "--reason", "The provider was down")
        eventually(lambda: repository.listed() == [("Roll back chat", "closed")])
        assert project.shiphold("rollout", "tick", "chat.yaml").status == 0
        assert client.refresh()
        assert share(client) > 0.45


def test_a_closed_pull_request_is_found_after_its_branch_is_deleted(repository, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", repository.token)
    repository.add("a%20%C3%A9.yaml", "step: a")
    forge = Forge(repository.gitea.api_url, "a/agent", "GITHUB_TOKEN")
    branch = Branch(forge, BRANCH)
    tip = branch.tip()
    assert branch.read("gone.yaml", tip) is None

    def propose(name):
        return branch.propose(Change(name, tip, "Edit", "", "a é.yaml", lambda _: b"step: b"))

    first = propose("shiphold/first")
    branch.withdraw("shiphold/first", "No longer wanted.")
    forge.delete(f"{REPOSITORY}/branches/shiphold/first")
    again = propose("shiphold/first")
    assert (again.number, again.state) == (first.number, "closed")
