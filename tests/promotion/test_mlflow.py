"""What only an MLflow registry has: numbered versions, logged metrics, and other users."""

import json

import pytest

from shiphold import InputError, ShipholdError

MODEL = "it's a model"


@pytest.fixture
def client(mlflow_shop):
    from mlflow import MlflowClient

    uri = f"sqlite:///{mlflow_shop.project.folder.resolve() / 'mlflow.db'}"
    return MlflowClient(uri, uri)


def test_metrics_logged_on_versions_are_compared_with_those_of_the_alias(mlflow_shop, client):
    shop = mlflow_shop
    shop.policy({}, {"conditions": ["rmse < 5"]})
    client.create_registered_model(MODEL)
    for rmse in (2, 4, 1, float("nan")):
        run = client.create_run("0").info.run_id
        client.log_metric(run, "rmse", rmse)
        client.create_model_version(MODEL, "model", run_id=run)
    client.set_registered_model_alias(MODEL, "production", "1")
    client.set_registered_model_alias(MODEL, "staging", "2")
    assert "went from 2 to 4" in shop.objections("@staging")["metric_failed"].message
    assert list(shop.objections("4")) == ["metric_missing"]
    with pytest.raises(InputError, match="MLflow has no version 9"):
        shop.promote("9")
    assert shop.promote("3", auto=True).result == "promoted"
    assert int(client.get_model_version_by_alias(MODEL, "production").version) == 3
    assert shop.rollback().version == "1"
    client.set_registered_model_alias(MODEL, "production", "2")
    (flaw,) = shop.releases.verify().flaws
    assert flaw.message == "production points to 2, and the log last moved it to 1"


def test_scores_and_verdicts_are_logged_on_the_version(mlflow_shop, client):
    mlflow_shop.start().gate("good")
    mlflow_shop.promote("good")
    tags = client.get_model_version_by_alias(MODEL, "production").tags
    assert tags["shiphold.verdict.production"] == "promoted"
    assert json.loads(tags["shiphold.scores"])["pass_rate"] == 1


def test_a_registry_that_cannot_be_read_stops_the_unattended_road(mlflow_shop):
    mlflow_shop.project.write("mlflow.db", "not a database, though long enough to look like one")
    with pytest.raises(ShipholdError, match="MLflow could not be used"):
        mlflow_shop.promote("good", auto=True)
