import shutil
import subprocess
from pathlib import Path

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.records.audit import AuditLog
from shiphold.release.drift.checks import NotPinned, check, pin
from shiphold.release.drift.report import report
from shiphold.release.drift.series import Series
from shiphold.release.history import history
from shiphold.render import sheet_text
from shiphold.render.views.drift import sheet


@pytest.fixture
def pinned(shop):
    pin(shop.file, "the first release", repeats=60)
    shop.provide()
    return shop


def checked(shop, repeats=15, **provider):
    shop.provide(**provider)
    return check(shop.file, repeats=repeats)


def said(drift):
    return sheet_text.render(sheet(drift))


def git(*args):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    subprocess.run(["git", *identity, *args], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-qm", "change")


def test_a_silent_change_of_model_raises_the_alarm_and_is_named(shop):
    first = shop.project.shiphold("drift", "suite.yaml", "--pin", "first release", "--json")
    assert (first.status, first.card["reference"]["rounds"]) == (0, 200)
    assert 0.03 < first.card["reach"]["in_one_check"] < 0.12
    shop.provide(drop=0.2, model="small-2<b>")
    ran = shop.project.installed("drift", "suite.yaml", "--html", "drift.html")
    assert ran.status == 3
    assert "the model id changed from small-1 to small-2<b>" in ran.stdout
    page = Path("drift.html").read_text()
    assert page.count('class="chart"') == 2
    assert "small-2&lt;b&gt;" in page


def test_an_alarm_stays_until_a_person_pins_again(pinned):
    assert checked(pinned).status == "quiet"
    assert checked(pinned, drop=0.5).status == "alarm"
    assert [checked(pinned).status for _ in range(2)] == ["alarm"] * 2
    assert checked(pinned, outcome="auth_error").exit_status() == 3
    pinned.provide()
    again = pin(pinned.file, "the provider mended it", repeats=60)
    assert (again.status, again.checks) == ("pinned", [])
    events = history([pinned.file]).suites[0].events
    assert [event.kind for event in events] == ["pin", "alarm", "pin"]
    assert events[-1].text.endswith("the provider mended it")


def test_a_check_that_could_not_be_measured_adds_no_evidence(pinned):
    before = checked(pinned, drop=0.1)
    outage = checked(pinned, outcome="provider_error")
    assert (outage.exit_status(), outage.check.evidence) == (4, None)
    assert outage.reach == before.reach
    assert checked(pinned).exit_status() == 0


def test_a_check_that_raises_cannot_hide_failures(shop):
    shop.project.write("checks.py", "def right(trial):\n    return {'right': True}[trial.output]\n")
    shop.suite(cases=[{"id": "a", "input": "a"}], checks=[{"python": "checks:right"}])
    shop.provide(drop=-1)
    pin(shop.file, "first", repeats=50)
    assert checked(shop, repeats=50).check.gaps[0].code == "check_errors"


def test_an_agent_that_stops_finishing_has_declined(pinned):
    drift = checked(pinned, outcome="crashed")
    assert (drift.status, drift.check.unfinished) == ("alarm", 150)


def test_a_run_counts_once_wherever_it_is_kept_and_however_it_is_extended(pinned):
    shiphold.run(pinned.file, out="ci")
    once = check(pinned.file, run=Path("ci"))
    shiphold.run(resume="ci", max_repeats=7)
    shutil.copytree("ci", "copy")
    log = AuditLog(pinned.file).path.read_bytes()
    assert check(pinned.file, run=Path("copy")) == once
    assert AuditLog(pinned.file).path.read_bytes() == log


def test_the_reference_is_no_check_of_itself(pinned):
    with pytest.raises(InputError, match="after the reference"):
        check(pinned.file, run=Path(report(Series.of(pinned.file)).reference.run))


def test_changed_cases_are_named_and_left_out_and_the_evidence_goes_on(pinned):
    before = checked(pinned, drop=0.16).check
    _, rewritten, regraded, *rest = pinned.cases
    added = {"id": "new", "input": "new", "expect": "never"}
    pinned.suite(cases=[rewritten | {"input": "?"}, regraded | {"expect": "never"}, *rest, added])
    drift = checked(pinned, repeats=1, drop=-1)
    fates = {"removed": ["c0"], "rewritten": ["c1"], "regraded": ["c2"], "added": ["new"]}
    assert (drift.check.left_out, drift.check.cases, drift.check.success_rate) == (fates, 7, 1)
    assert drift.check.evidence > before.evidence / 2 > 0.5
    assert "1 case regraded: c2" in said(drift)


def test_nothing_is_spent_when_most_cases_have_changed(pinned):
    pinned.suite(checks=[{"contains": "r"}])
    drift = checked(pinned)
    assert (drift.exit_status(), drift.check.run) == (4, None)
    assert "0 of the 10 frozen cases" in said(drift)


def test_a_reference_needs_a_reason_enough_trials_and_a_working_agent(shop):
    with pytest.raises(InputError, match="no drift reference"):
        check(shop.file)
    with pytest.raises(InputError, match="say why"):
        pin(shop.file, " ")
    shiphold.run(shop.file, out="short")
    with pytest.raises(NotPinned, match="--resume short --max-repeats 200"):
        pin(shop.file, "first", run=Path("short"))
    assert pin(shop.file, "on a budget", run=Path("short"), repeats=5).reach.in_one_check > 0.15
    shop.provide(outcome="crashed")
    with pytest.raises(NotPinned):
        pin(shop.file, "broken")
    assert report(Series.of(shop.file)).reference.reason == "on a budget"


def test_a_gate_or_another_variant_is_not_taken_for_a_check(pinned):
    pinned.suite(variants=[{"name": "current"}, {"name": "next", "model": "large"}])
    shiphold.gate(pinned.file, out="gate", repeats=2)
    shiphold.run(pinned.file, out="next", variant="next")
    with pytest.raises(InputError, match="chosen for their results"):
        check(pinned.file, run=Path("gate"))
    with pytest.raises(InputError, match="current, is not in this run"):
        check(pinned.file, run=Path("next"))


def test_an_alarm_cannot_be_edited_away(pinned):
    checked(pinned, drop=0.5)
    log = AuditLog(pinned.file).path
    log.write_text(log.read_text().replace('"alarm":true', '"alarm":false'))
    with pytest.raises(InputError, match="this line was edited"):
        check(pinned.file)


def test_an_alarm_that_was_committed_outlives_a_cut_of_the_log(pinned):
    git("init", "-q", "-b", "main")
    log = AuditLog(pinned.file).path
    quiet = log.read_bytes()
    checked(pinned, drop=0.5)
    commit()
    log.write_bytes(quiet)
    commit()
    assert checked(pinned).status == "alarm"
    assert pin(pinned.file, "the decline is accepted", repeats=5).status == "pinned"


def test_production_is_watched_across_promotions_and_fresh_checkouts(shop, tmp_path_factory):
    def release(*how):
        commit()
        shiphold.run(shop.file)
        ran = shop.project.shiphold("promote", "suite.yaml", *how)
        assert ran.status == 0, ran.stdout + ran.stderr
        commit()

    git("init", "-q", "-b", "main")
    shop.project.write(".gitignore", "__pycache__\n")
    release("--first", "--name", "v1")
    pin(shop.file, "first release", repeats=60)
    shop.project.write("agent.py", shop.agent.replace("0.9", "0.3"))
    assert checked(shop).status == "quiet", "the working tree is not released"
    release("--force", "--reason", "a test", "--name", "v2")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", "-q", ".", str(clone))
    drift = check(clone / "suite.yaml", repeats=15)
    assert (drift.status, drift.reference.name) == ("alarm", "v1")
    assert [each.name for each in drift.checks] == ["v1", "v2"]
    assert "the agent's code changed" in said(drift)
    shop.project.write("agent.py", shop.agent)  # so that v2 runs from its commit
    assert checked(shop, outcome="crashed").check.unfinished == 150
    outage = checked(shop, outcome="rate_limited").check
    shop.provide()
    shiphold.run(resume=outage.run, retry_errors=True)
    assert check(shop.file, run=Path(outage.run)).check.rounds == 15
