"""The next step of a suite whose versions are commits."""

from pathlib import Path
from textwrap import dedent

import pytest

import shiphold
from shiphold.overview.status import status_of
from shiphold.release.drift.checks import check, pin
from tests.overview.following import follow
from tests.release.conftest import AGENT, Shop


@pytest.fixture
def shop(project):
    shop = Shop(project, {})
    shop.suite({})
    project.write(".gitignore", "__pycache__/\n.shiphold/\n")
    shop.git("init", "-b", "main")
    shop.commit()
    return shop


def edit(shop, note, *, is_wrong=False):
    code = AGENT.replace('"yes"', '"no"') if is_wrong else AGENT
    shop.project.write("agent.py", f"{dedent(code)}# {note}\n")


def commit(shop, note, *, is_wrong=False):
    edit(shop, note, is_wrong=is_wrong)
    shop.commit()
    return shop.git("rev-parse", "--short=12", "HEAD").strip()


@pytest.mark.parametrize("then", ["validate", "run", "run with an edit"])
def test_a_blocked_version_is_never_proposed_as_the_baseline(shop, then):
    good = commit(shop, "good")
    commit(shop, "bad", is_wrong=True)
    assert shiphold.gate(shop.path, against="HEAD~1").verdict == "block"
    if then == "run with an edit":
        edit(shop, "looking into it", is_wrong=True)
    shop.validate() if then == "validate" else shiphold.run(shop.path)
    if then != "run with an edit":
        assert status_of().latest.verdict == "block"
        assert status_of().next.command.startswith("shiphold report")
    commit(shop, "still bad", is_wrong=True)
    assert status_of().next.command == f"shiphold gate suite.yaml --against {good}"


def test_each_version_is_gated_against_production_and_then_promoted(shop):
    shop.start("default").commit()
    for note in ("second", "third"):
        assert status_of().next.optional
        commit(shop, note)
        follow("gate suite.yaml --against @production")
        follow("promote suite.yaml")
    shop.rollback()
    assert status_of().next.optional


def test_a_ship_against_another_baseline_does_not_lead_to_promote(shop):
    shop.start("default").commit()
    commit(shop, "second")
    commit(shop, "third")
    assert shiphold.gate(shop.path, against="HEAD~1").verdict == "ship"
    follow("gate suite.yaml --against @production")


def test_a_saved_scorecard_does_not_stand_in_the_way_of_a_promotion(shop):
    shop.start("default").commit()
    commit(shop, "second")
    shop.project.write("card.json", shiphold.gate(shop.path, against="@production").to_json())
    follow("promote suite.yaml")


def test_a_discarded_edit_does_not_become_the_baseline(shop):
    edit(shop, "an idea")
    assert shiphold.gate(shop.path, against="main").verdict == "ship"
    shop.git("checkout", "agent.py")
    assert status_of().next.command == "shiphold run suite.yaml"


def test_a_candidate_among_variants_is_led_to_production(project):
    shop = Shop(project, {})
    shop.suite({"old": {}, "good": {"n": 1}})
    shop.start()
    follow("gate suite.yaml --against @production")
    follow("promote suite.yaml good")
    assert status_of().next.optional


def test_a_drift_alarm_is_shown_until_the_next_pin(shop):
    shop.start("default").commit()
    pin(shop.path, "first", repeats=10)
    commit(shop, "bad", is_wrong=True)
    assert shop.gate(None).verdict == "block"
    shop.promote(force=True, reason="needed")
    assert check(shop.path, repeats=10).status == "alarm"
    said = shop.project.shiphold("status").stdout
    assert "ALARM" in said
    assert "drift checks (an alarm stands)" in said
    shop.project.shiphold("status", "--html", "status.html")
    assert "success has declined" in Path("status.html").read_text()
    assert shop.project.shiphold("status", "--json").card["drift_alarm"]["success_rate"] < 0.1
    follow("drift suite.yaml --show", status=3)
    shop.rollback()
    assert status_of().drift_alarm
    pin(shop.path, "rolled back", repeats=2)
    assert status_of().drift_alarm is None
