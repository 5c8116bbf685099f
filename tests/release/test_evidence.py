"""Which trials may stand behind a promotion."""

import shutil
from pathlib import Path

import pytest

import shiphold
from shiphold import InputError
from tests.judges import bench

CASES = [{"id": f"c{n}", "input": n, "expect": "yes"} for n in range(12)]


@pytest.fixture
def shop(file_shop):
    return file_shop.start()


def test_a_version_edited_after_its_gate_is_another_version(shop):
    run = shop.gate("good").run
    shop.suite({"old": {}, "good": {"n": 2}})
    assert list(shop.refusal("good")) == ["no_gate"]
    assert "the params changed" in str(shop.refusal("good", evidence=[run]))
    shop.suite()
    Path("agent.py").write_text(Path("agent.py").read_text() + "# edited\n")
    assert "code changed: agent.py" in str(shop.refusal("good", evidence=[run]))


def test_a_ship_on_fewer_cases_or_rounds_is_refused(shop):
    shop.gate("good", sample=8)
    assert "lacks the cases" in shop.refusal("good")["unfit_evidence"].message
    shop.gate("good", single_trial=True)
    assert "fewer than 2 rounds" in shop.refusal("good")["unfit_evidence"].message


def test_a_ship_under_other_conditions_than_today_s_is_refused(shop):
    shop.gate("good")
    for said, today in {
        "cases that the suite does not: c0": {"cases": CASES[1:]},
        "checks or category changed": {"checks": [{"contains": "y"}]},
        "longer timeout": {"timeout": 5},
        "loosened after it: `gate.max_pass_drop`": {"gate": {"max_pass_drop": 0.9}},
        "not isolated": {"isolate": True},
    }.items():
        shop.suite(**today)
        assert said in shop.refusal("good")["unfit_evidence"].message
    assert shop.production == "v1"


def test_a_secret_in_a_reason_is_not_logged(shop, monkeypatch):
    monkeypatch.setenv("SHOP_PIN", "open-sesame")
    shop.suite(secrets_env=["SHOP_PIN"])
    shop.promote("good", force=True, reason="it lost open-sesame")
    assert shop.logged("override")[0].reason == "it lost [secret:SHOP_PIN]"


def test_a_ship_is_scored_again_under_today_s_policy(shop):
    assert shop.gate("good").verdict == "ship"
    shop.suite(gate={"max_pass_drop": 0.01})
    assert list(shop.refusal("good")) == ["undecided"]
    shop.suite(gate={"metrics": [{"name": "rmse", "max": 1}]})
    failed = shop.refusal("good")["metric_failed"]
    assert (failed.metric, failed.value) == ("rmse", 2)


def test_a_block_is_not_undone_by_deleting_its_run_or_by_gating_again(shop):
    flaky = Path("agent.py").read_text().replace('params.get("wrong")', "broken(params)")
    broken = "import os\ndef broken(params): return params and os.path.exists('outage')\n"
    Path("agent.py").write_text(broken + flaky)
    shop.promote("old", force=True, reason="the test's own agent")
    shipped = shop.gate("good").run
    Path("outage").touch()
    blocked = shop.gate("good").run
    assert "later_verdict" not in shop.refusal("good")
    assert list(shop.refusal("good", evidence=[shipped])) == ["later_verdict"]
    shutil.rmtree(blocked)
    assert list(shop.refusal("good")) == ["later_verdict"]
    Path("outage").unlink()
    shop.gate("good")
    (objection,) = shop.promote("good", auto=True).objections
    assert objection.message.startswith("An earlier verdict on the same two versions is block")
    assert shop.promote("good").result == "promoted"
    assert shop.logged("promotion")[-1].signed_off == (objection.message,)


def test_a_hold_that_was_resumed_to_a_ship_counts(shop):
    shop.suite(gate={"max_pass_drop": 0.1})
    held = shop.gate("good", max_repeats=2)
    assert held.verdict == "hold"
    assert shiphold.gate(resume=held.run, max_repeats=30).verdict == "ship"
    assert shop.promote("good").result == "promoted"


def test_a_reported_score_that_clears_its_condition_may_not_get_worse(shop):
    shop.suite({"old": {}, "good": {"rmse": 4}}, release={"conditions": ["rmse < 5"]})
    assert shop.gate("good").verdict == "ship"
    assert "went from 2 to 4" in shop.refusal(None)["metric_failed"].message
    assert shop.promote(conditions=("rmse > 0",)).result == "refused"
    assert "metric_missing" in shop.refusal(None, conditions=("typo > 0",))


def test_a_run_of_each_version_is_evidence_too(shop):
    runs = [shiphold.run(shop.path, variant=name).run for name in ("old", "good")]
    assert shop.promote("good", evidence=runs).result == "promoted"


def test_results_files_speak_only_of_versions_that_shiphold_does_not_run(shop):
    rows = [
        f"{name},c{case},{trial},true,{rmse}"
        for name, rmse in {"v1": 2, "good": 2, "worse": 4}.items()
        for case in range(12)
        for trial in range(5)
    ]
    shop.project.write("r.csv", "\n".join(["variant,case,trial,passed,rmse", *rows]))
    assert "does not record which agent" in str(shop.refusal("good", evidence=["r.csv"]))
    shop.policy({"max_pass_drop": 0.4}, {"conditions": ["rmse < 5"]})
    asked = {"alias": "outside", "evidence": ["r.csv"]}
    shutil.rmtree("suite.release")
    assert shop.promote("v1", first=True, **asked).result == "promoted"
    assert shop.promote("worse", **asked).objections[0].value == 4
    assert shop.promote("good", **asked).result == "promoted"


def test_a_provisional_ship_is_refused(shop):
    shop.project.write(
        "judge.py", "def rate(asked): return {'answers': {'q': 'yes'}, 'rationale': 'it is'}"
    )
    keys = {"judge": {"python": "judge:rate"}, "checks": [{"judge": {"question": "Is it polite?"}}]}
    shop.suite(gate={"uncalibrated_judges": "count"}, **keys)
    card = shop.gate("good")
    assert (card.verdict, card.provisional) == ("ship", True)
    assert list(shop.refusal("good")) == ["provisional"]


def test_a_version_must_ship_with_each_simulated_user(shop):
    cases = [case | {"user": {"persona": "Hurried", "goal": "An answer"}} for case in CASES[:1]]
    with bench.serving() as server:
        server.respond = lambda _: [bench.chat('{"done": true, "message": ""}')]
        simulators = [server.backend(name=name) for name in "ab"]
        shop.suite(cases=[*cases, *CASES[1:]], simulators=simulators)
        shop.gate("good", simulator="b")
        assert "with the simulator a" in shop.refusal("good")["no_gate"].message
        shop.gate("good", simulator="a")
        assert shop.validate("good").exit_status() == 0


def test_an_edited_log_stops_promotions_and_not_rollbacks(shop):
    shop.gate("good")
    shop.promote("good")
    log = shop.releases.log.path
    log.write_text(log.read_text().replace('"verdict":"ship"', '"verdict":"hold"'))
    assert shop.rollback().version == "v1"
    assert "log_damaged" in shop.refusal("good")


@pytest.mark.parametrize(
    ("gate", "conditions", "said"),
    [
        ({}, ["rmse < 4"], None),
        ({}, ["rmse <= 5"], "`rmse < 5` was removed or loosened"),
        ({"min_cases": 1}, ["rmse < 5"], "`gate.min_cases` went from 2 to 1"),
        (
            {"metrics": [{"name": "rmse", "max_drop": 3, "higher_is_better": False}]},
            ["rmse < 5"],
            "`rmse` may now be worse",
        ),
    ],
)
def test_looser_terms_than_at_the_last_promotion_need_a_person(file_shop, gate, conditions, said):
    file_shop.project.write("m.csv", "version,rmse\na,2\nb,2\n")
    file_shop.policy({}, {"conditions": ["rmse < 5"]})
    file_shop.promote("a", first=True, evidence=["m.csv"])
    file_shop.policy(gate, {"conditions": conditions})
    objections = file_shop.promote("b", auto=True, evidence=["m.csv"]).objections
    assert [said in each.message for each in objections] == ([True] if said else [])


def test_a_lost_alias_is_no_first_promotion(shop):
    shiphold.run(shop.path, variant="bad", repeats=2)
    Path("suite.release").rename("old.release")
    assert "move it to suite.release" in shop.promote("bad", first=True).objections[0].message
    shutil.rmtree("suite.release", ignore_errors=True)
    Path("old.release").rename("suite.release")
    Path("suite.release/aliases.json").unlink()
    assert "last moved it to v1" in shop.promote("bad", first=True).objections[0].message
    assert shop.promote("bad", first=True, force=True, reason="a new start").result == "forced"


def test_a_name_means_one_version_for_good(shop):
    shop.gate("good")
    for name in ("v1", "bad", "@x"):
        with pytest.raises(InputError, match="name"):
            shop.promote("good", name=name)


@pytest.mark.parametrize(
    ("params", "limit", "result", "status"),
    [
        ({"n": 1}, 60, "PASS", 0),
        ({"sleep": 0.02}, 0.001, "FAIL", 3),
        ({"crash": 1}, None, "FAIL", 3),
    ],
)
def test_validate_calls_the_version_against_its_latency_limit(shop, params, limit, result, status):
    shop.suite({"old": {}, "good": params}, release={"max_latency": limit})
    shop.gate("good")
    validated = shop.validate("good")
    assert (validated.serving.result, validated.exit_status()) == (result, status)
