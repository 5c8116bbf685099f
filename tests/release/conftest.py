"""A project whose aliases are in a file, or in a real MLflow registry on sqlite."""

import gc
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

import shiphold
from shiphold.records.registry.releases import Releases
from shiphold.release.promotion import promote, rollback
from shiphold.release.proposal import Request
from shiphold.release.validation import validate
from tests.in_process import InProcess
from tests.release.provider import Watched

AGENT = """
    import time
    import shiphold

    def answer(question):
        params = shiphold.current_trial().params
        time.sleep(params.get("sleep", 0))
        if params.get("crash"):
            raise RuntimeError("down")
        output = "no" if params.get("wrong") and question else "yes"
        return shiphold.Reply(output=output, scores={"rmse": params.get("rmse", 2)})
"""
VARIANTS = {"old": {}, "good": {"n": 1}, "bad": {"wrong": True}}


class Shop:
    def __init__(self, project, release):
        self.project, self.release = project, release
        self.path = Path("suite.yaml")
        project.write("agent.py", AGENT)
        self.suite()

    def suite(self, variants=VARIANTS, gate=None, release=None, **keys):
        self.policy(
            {"max_pass_drop": 0.4, **(gate or {})},
            release,
            **{
                "agent": {"python": "agent:answer"},
                "variants": [{"name": name, "params": p} for name, p in variants.items()],
                "cases": [{"id": f"c{n}", "input": n, "expect": "yes"} for n in range(12)],
                **keys,
            },
        )

    def policy(self, gate, release=None, **keys):
        release = self.release | (release or {})
        self.project.write("suite.yaml", {"gate": gate, "release": release, **keys})

    def start(self, variant="old"):
        shiphold.run(self.path, variant=variant, repeats=2)
        assert self.promote(variant, first=True, name="v1").result == "promoted"
        return self

    def gate(self, candidate, **options):
        return shiphold.gate(self.path, against="@production", candidate=candidate, **options)

    def promote(self, version=None, auto=False, force=False, reason=None, **asked):
        return promote(self.path, _request(version, asked), auto=auto, force=force, reason=reason)

    def validate(self, version=None, **asked):
        return validate(self.path, _request(version, asked))

    def rollback(self):
        return rollback(self.path)

    def refusal(self, version, **asked):
        """What `promote` alone has against the version."""
        outcome = self.promote(version, **asked)
        assert outcome.result == "refused"
        return {each.code: each for each in outcome.objections}

    def objections(self, version, **asked):
        """What all three roads have against the version, and agree on. No alias may move."""
        before = self.production
        by_hand, unattended = (self.promote(version, auto, **asked) for auto in (False, True))
        validated = self.validate(version, **asked)
        assert (by_hand.result, unattended.result, self.production) == (
            "refused",
            "refused",
            before,
        )
        assert by_hand.objections == unattended.objections == validated.gate.objections
        assert by_hand.exit_status() == unattended.exit_status() != 0 != validated.exit_status()
        return {each.code: each for each in by_hand.objections}

    @property
    def releases(self):
        return Releases(self.path)

    @property
    def production(self):
        return (version := self.releases.current("production")) and version.name

    def logged(self, *kinds):
        return [entry.detail for entry in self.releases.log if entry.kind in kinds]

    def git(self, *args):
        who = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(
            ["git", *who, *args], check=True, capture_output=True, text=True
        ).stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "A change")


def _request(version, asked):
    evidence = tuple(map(Path, asked.pop("evidence", ())))
    return Request(version=version, evidence=evidence, **asked)


@pytest.fixture(scope="session")
def mlflow_uri(tmp_path_factory):
    """One registry for all tests, since a new one costs seconds. Each test has its own model."""
    folder = tmp_path_factory.mktemp("mlflow")
    uri = f"sqlite:///{folder / 'mlflow.db'}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.chdir(folder)
        gc.disable()  # MLflow makes objects by the million, and collecting them takes seconds
        try:
            pytest.importorskip("mlflow").MlflowClient(uri, uri).search_registered_models()
        finally:
            gc.freeze()
            gc.enable()
    return uri


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return InProcess(tmp_path)


@pytest.fixture
def watched(project, tmp_path_factory, monkeypatch):
    provider = tmp_path_factory.mktemp("provider") / "provider.json"
    project.env["PROVIDER"] = str(provider)
    monkeypatch.setenv("PROVIDER", str(provider))
    return Watched(project, provider)


@pytest.fixture
def file_shop(project):
    return Shop(project, {})


@pytest.fixture
def mlflow_shop(project, mlflow_uri):
    return Shop(project, {"mlflow": mlflow_uri, "model": f"it's model {uuid4().hex}"})


@pytest.fixture(params=["file_shop", "mlflow_shop"])
def shop(request):
    return request.getfixturevalue(request.param)
