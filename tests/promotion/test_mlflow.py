"""What only an MLflow registry has: numbered versions, logged metrics, and other users."""

import json

import pytest

import shiphold
from shiphold import InputError, ShipholdError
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
    shop.gate("bad")
    gated = json.loads(tags("staging")["shiphold.gate.production"])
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
