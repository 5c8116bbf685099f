"""Promote, validate and promote --auto, on both registries."""

import pytest

import shiphold
from shiphold import InputError

METRICS = "version,rmse,accuracy\na,2,0.9\nb,4,0.9\nc,1.5,0.9\nd,1,0.5\ne,,0.9\nf,1.2,0.9\n"


def on_metrics(shop, gate=None):
    shop.policy(gate or {}, {"conditions": ["rmse < 5"]})
    shop.project.write("m.csv", METRICS)
    assert shop.promote("a", first=True, evidence=["m.csv"]).result == "promoted"


def test_a_ship_against_the_incumbent_moves_the_alias_once(shop):
    shop.start().gate("good")
    validated = shop.validate("good")
    assert (validated.gate.result, validated.exit_status(), shop.production) == ("PASS", 0, "v1")
    assert shop.promote("good", name="v2").result == "promoted"
    assert shop.promote("good", auto=True).result == "unchanged"
    moves = [(each.previous, each.name, each.road) for each in shop.logged("promotion")]
    assert moves == [(None, "v1", "promote"), ("v1", "v2", "promote")]
    assert shop.validate("@production").gate.result == "SKIP"
    assert shop.releases.verify().flaws == ()


def test_a_block_is_refused_on_every_road_until_it_is_forced_with_a_reason(shop):
    shop.start().gate("bad")
    assert {each.effect for each in shop.objections("bad").values()} == {"block"}
    assert [each.road for each in shop.logged("refusal")] == ["promote", "auto", "validate"]
    with pytest.raises(InputError, match="needs --reason"):
        shop.promote("bad", force=True, reason=" ")
    with pytest.raises(InputError, match="--auto has no --force"):
        shop.promote("bad", auto=True, force=True, reason="a demo")
    assert shop.promote("bad", force=True, reason="a demo").result == "forced"
    (override,) = shop.logged("override")
    assert (override.name, override.reason) == (shop.production, "a demo")
    assert ("success_rate", pytest.approx(1 / 12)) in [
        (each.metric, each.value) for each in override.objections
    ]


def test_the_first_promotion_is_explicit_and_cannot_be_forced_or_repeated(shop):
    shiphold.run(shop.path, repeats=2)
    assert list(shop.objections("old")) == ["no_incumbent"]
    assert shop.promote("old", force=True, reason="hurry").result == "refused"
    assert shop.promote("old", first=True).result == "promoted"
    assert shop.promote("good", first=True, force=True, reason="hurry").result == "refused"


def test_a_gate_that_cannot_be_evaluated_blocks_and_its_skip_is_not_silent(shop):
    shop.start()
    assert "gate suite.yaml --against @production" in shop.objections("good")["no_gate"].next
    assert shop.promote("@staging", auto=True).exit_status() == 4
    skipped = shop.validate("@staging")
    assert (skipped.gate.result, skipped.exit_status()) == ("SKIP", 4)
    assert "staging points to nothing" in skipped.gate.objections[0].message


def test_warn_mode_labels_the_pass_of_validate_and_promotes_nothing(shop):
    shop.suite(gate={"mode": "warn"})
    assert shop.start().gate("bad").exit_status() == 0
    warned = shop.validate("bad")
    assert (warned.gate.result, warned.gate.blocking, warned.exit_status()) == ("PASS", False, 0)
    assert "not blocking" in warned.gate.reason
    assert [shop.promote("bad", auto).exit_status() for auto in (False, True)] == [3, 3]


def test_a_ship_against_an_earlier_incumbent_does_not_count(shop):
    shop.suite({"old": {}, "good": {"n": 1}, "other": {"n": 2}})
    run = shop.start().gate(["good", "other"]).run
    shop.promote("good")
    assert list(shop.refusal("other")) == ["no_gate"]
    assert "baseline of this gate was not" in str(shop.refusal("other", evidence=[run]))


def test_a_version_goes_from_staging_to_production_by_its_alias(shop):
    shop.start().gate("good")
    assert shop.promote("good", alias="staging", first=True, name="v2").result == "promoted"
    assert shop.promote("@staging", auto=True).result == "promoted"
    assert (shop.production, shop.logged("promotion")[-1].road) == ("v2", "auto")


@pytest.mark.parametrize(
    "gate", [{}, {"metrics": [{"name": "rmse", "max_drop": 0.5, "higher_is_better": False}]}]
)
def test_rmse_4_clears_its_condition_and_is_refused_against_2(shop, gate):
    on_metrics(shop, gate)
    (objection,) = shop.objections("b", evidence=["m.csv"]).values()
    assert (objection.effect, objection.metric, objection.value) == ("block", "rmse", 4)
    assert "went from 2 to 4" in objection.message
    assert shop.promote("c", evidence=["m.csv"]).result == "promoted"


def test_each_metric_keeps_its_own_direction_and_a_missing_one_fails(shop):
    on_metrics(shop, {"metrics": [{"name": "accuracy", "max_drop": 0.1, "higher_is_better": True}]})
    assert shop.refusal("d", evidence=["m.csv"])["metric_failed"].metric == "accuracy"
    assert list(shop.objections("e", evidence=["m.csv"])) == ["metric_missing"]
    assert list(shop.refusal("absent", evidence=["m.csv"])) == ["not_evaluated"]
    assert shop.refusal("c", evidence=["m.csv"], conditions=("rmse<1.5",))
    assert shop.promote("c", evidence=["m.csv"], conditions=("rmse<=1.5",)).result == "promoted"


def test_rollbacks_walk_back_and_stop_at_the_first_version(shop):
    on_metrics(shop)
    for name in "cf":
        shop.promote(name, evidence=["m.csv"])
    assert shop.rollback().version == "c"
    shop.promote("d", evidence=["m.csv"])
    assert [shop.rollback().version for _ in range(2)] == ["c", "a"]
    with pytest.raises(InputError, match="no version before a"):
        shop.rollback()
    assert shop.promote("c", auto=True, evidence=["m.csv"]).objections[0].code == "rolled_back"
    assert [each.previous for each in shop.logged("rollback")] == ["f", "d", "c"]
    assert shop.releases.verify().flaws == ()


def test_the_commands_print_their_result_and_exit_by_it(file_shop):
    file_shop.start().gate("bad")
    command = file_shop.project.shiphold
    validated = command("validate", "suite.yaml", "bad")
    assert validated.status == 3
    assert "SKIP  serving: it answers" in validated.stdout
    assert "FAIL  gate" in validated.stdout
    forced = command("promote", "suite.yaml", "bad", "--force", "--reason", "a demo", "--json")
    assert (forced.status, forced.card["result"]) == (0, "forced")
    assert "ROLLED BACK  production now points to v1" in command("rollback", "suite.yaml").stdout
