"""What only an MLflow registry has: numbered versions, logged metrics, and other users."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import shiphold
from shiphold import InputError, ShipholdError
from shiphold.records.audit_entry import Promotion
from shiphold.records.registry.model import Version
from shiphold.records.registry.releases import Releases
from shiphold.release.drift.checks import check, pin
from shiphold.release.history import history


@pytest.fixture
def client(mlflow_uri):
    from mlflow import MlflowClient

    return MlflowClient(mlflow_uri, mlflow_uri)


def test_metrics_logged_on_versions_are_compared_with_those_of_the_alias(mlflow_shop, client):
    shop, model = mlflow_shop, mlflow_shop.release["model"]
    shop.policy({}, {"conditions": ["rmse < 5"]})
    client.create_registered_model(model)
    for rmse in (2, 4, 1, float("nan")):
        run = client.create_run("0").info.run_id
        client.log_metric(run, "rmse", rmse)
        client.create_model_version(model, "model", run_id=run)
    client.set_registered_model_alias(model, "production", "1")
    client.set_registered_model_alias(model, "staging", "2")
    assert "went from 2 to 4" in shop.refusal("@staging")["metric_failed"].message
    assert list(shop.refusal("4")) == ["metric_missing"]
    with pytest.raises(InputError, match="MLflow has no version 9"):
        shop.promote("9")
    assert shop.promote("3", auto=True).result == "promoted"
    assert int(client.get_model_version_by_alias(model, "production").version) == 3
    assert shop.rollback().version == "1"
    client.set_registered_model_alias(model, "production", "2")
    (flaw,) = shop.releases.verify().flaws
    assert flaw.message == "production points to 2, and the log last moved it to 1"


def test_scores_verdicts_and_drift_are_logged_on_the_version(mlflow_shop, client):
    shop = mlflow_shop.start()

    def tags(alias):
        return client.get_model_version_by_alias(shop.release["model"], alias).tags

    shiphold.run(shop.path, variant="bad", repeats=2)
    shop.promote("bad", alias="staging", first=True)
    shiphold.run(shop.path, variant="bad", repeats=3)
    ran = json.loads(tags("staging")["shiphold.run"])
    assert ran["trials"] == 3 * ran["cases"]
    shop.gate("bad")
    assert "shiphold.gate" not in tags("production")
    gated = json.loads(tags("staging")["shiphold.gate"])
    assert (gated["verdict"], gated["scores"]["pass_rate"]) == ("block", pytest.approx(1 / 12))
    pin(shop.path, "a release", repeats=2)
    check(shop.path, repeats=2)
    released = tags("production")
    assert json.loads(released["shiphold.scores"])["pass_rate"] == 1
    assert released["shiphold.verdict.production"] == "promoted"
    assert released["shiphold.drift"] == "quiet"
    events = history([shop.path]).suites[0].events
    assert [each.kind for each in events] == ["promotion", "promotion", "pin"]


def test_a_registry_that_cannot_be_read_stops_the_unattended_road(mlflow_shop):
    mlflow_shop.suite(release={"mlflow": "sqlite:///mlflow.db"})
    mlflow_shop.project.write("mlflow.db", "not a database, though long enough to look like one")
    with pytest.raises(ShipholdError, match="MLflow could not be used"):
        mlflow_shop.promote("good", auto=True)


def test_an_error_does_not_quote_the_password_in_the_uri(mlflow_shop, monkeypatch):
    mlflow_shop.suite(release={"mlflow": True})
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:open-sesame@127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.raises(ShipholdError, match=f"http://127.0.0.1:{port}") as refused:
        mlflow_shop.rollback()
    assert "sesame" not in str(refused.value)


def test_a_model_name_that_mlflow_cannot_find_again_is_refused(mlflow_shop):
    mlflow_shop.suite(release={"model": 'the "best" one'})
    with pytest.raises(InputError, match="cannot name a model"):
        mlflow_shop.rollback()


def test_a_tag_that_is_refused_does_not_undo_the_result(mlflow_shop, caplog):
    mlflow_shop.policy({}, {"conditions": ["rmse < 5"]})
    mlflow_shop.project.write("m.csv", "version,rmse\na,2\n")
    mlflow_shop.promote("a", first=True, evidence=["m.csv"])
    releases = mlflow_shop.releases
    releases.annotate(releases.named("a"), {"long": "x" * 200_000, "no such key!": ""})
    assert "was not tagged" in caplog.text
    assert "no such key!" in caplog.text


def on_machine(shop, name, uri):
    """A checkout of its own. With the URI spelt so, no lock is taken on the database's file."""
    release = shop.release | {"mlflow": uri.replace("sqlite:", "sqlite+pysqlite:")}
    return Releases(shop.project.write(f"{name}/suite.yaml", {"release": release}))


def move(releases, name):
    detail = Promotion(alias="production", name=name, previous=None, road="promote")
    releases.move(None, Version(name, name), [], detail)


def test_of_two_machines_only_one_moves_the_alias(mlflow_shop, mlflow_uri, monkeypatch):
    machines = {name: on_machine(mlflow_shop, name, mlflow_uri) for name in "ab"}
    kind = type(machines["a"].registry)
    setting = kind.move
    monkeypatch.setattr(kind, "move", lambda *args: time.sleep(0.2) or setting(*args))
    assert [each.pointers() for each in machines.values()] == [{}, {}]
    with ThreadPoolExecutor() as pool:
        moves = {name: pool.submit(move, each, name) for name, each in machines.items()}
    errors = {name: each.exception() for name, each in moves.items()}
    assert errors.pop(mlflow_shop.production) is None
    assert "moved by somebody else" in str(*errors.values())


def test_a_lock_that_a_crash_left_is_cleared(mlflow_shop, mlflow_uri, client, monkeypatch):
    monkeypatch.setattr("shiphold.records.registry.mlflow._STALE_SECONDS", 0)
    client.create_registered_model(f"{mlflow_shop.release['model']}_shiphold_lock")
    move(on_machine(mlflow_shop, "a", mlflow_uri), "a")
    assert mlflow_shop.production == "a"
