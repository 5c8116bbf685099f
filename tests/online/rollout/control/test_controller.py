import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.online.rollout.control import switch
from shiphold.online.rollout.control.controller import Controller
from shiphold.online.rollout.plan import load_rollout
from shiphold.online.rollout.report import report_now
from shiphold.render.views.rollout_control import pull_request
from tests.online.rollout.control.stage import BAD, GOOD, PATH, grades, rates, scorecard

ADVANCE, ROLLBACK = "Advance chat to last", "Roll back chat"
WRITES = [("POST", "git/refs"), ("PUT", f"contents/{PATH}"), ("POST", "pulls")]


@pytest.fixture
def begun(stage):
    assert stage.tick().percent == 50
    return stage


def test_a_good_candidate_reaches_everyone_only_through_merges(begun, github):
    assert begun.tick(GOOD).pull.number == begun.tick().pull.number == 1
    proposed = github.files(github.pulls[0]["head"])[PATH].decode()
    assert proposed == begun.text.replace("step:   canary", "step:   last")
    assert "resolved is no worse" in github.pulls[0]["body"]
    assert github.files("main")[PATH].decode() == begun.text

    github.merge(github.pulls[0])
    assert (begun.tick().step, begun.tick().pull) == ("last", None)
    begun.tick(GOOD)
    assert begun.claims["buckets"] == 500_000
    github.merge(github.pulls[1])
    assert (begun.tick().status, begun.claims["buckets"]) == ("complete", 1_000_000)
    assert github.listed == [(ADVANCE, "closed"), ("Promote chat to everyone", "closed")]
    shown = report_now(begun.file, None)
    assert (shown.status, shown.analysis.step, shown.exit_status()) == ("complete", "last", 0)
    assert begun.events == ["lift", "step", "advance", "step", "complete", "step"]


def test_the_local_file_exposes_nobody_more(begun):
    begun.edit("percent: 50", "percent: 45")
    begun.edit("version: 1", "version: 1\nstatus: complete")
    assert begun.tick().percent == 50


def test_a_step_begins_once_clients_have_dropped_the_list_before(begun):
    first = begun.tick().began
    begun.merge("# The new prompt.", "# Reworded.")
    assert begun.tick().began == first
    begun.edit("settle: 0s", "settle: 1h")
    begun.merge("step:   canary", "step: last")
    assert begun.tick().began > datetime.now(UTC) + timedelta(minutes=59)


def test_time_without_a_valid_list_is_no_bake(begun, github):
    begun.merge("half, bake: 0s", "half, bake: 1h")
    begun.tick()
    start = datetime.now(UTC) - timedelta(hours=2)
    stint = replace(begun.home.state.stint, began=start)
    begun.home.update(stint=stint, expires=start + timedelta(minutes=10))
    assert begun.tick(GOOD).analysis.decision.reasons[0].code == "bake"
    assert (begun.tick().analysis.decision.action, github.pulls) == ("wait", [])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"deploy/scorecard.json": scorecard("hold")}, "verdict is hold"),
        ({"deploy/scorecard.json": scorecard(candidate="other")}, "no candidate `new`"),
        ({"deploy/scorecard.json": None}, "no offline scorecard at deploy/scorecard.json"),
        ({"deploy/scorecard.json": b"{"}, "deploy/scorecard.json:1"),
        ({PATH: None}, f"main:{PATH}: there is no such file"),
        ({PATH: b"version: 1\nstatsu: paused"}, f"main:{PATH}:2: unknown key `statsu`"),
    ],
)
def test_a_bad_merge_exposes_nobody_and_withdraws_the_promotion(begun, github, files, said):
    begun.tick(GOOD)
    github.commit(files)
    held = begun.tick()
    assert said in held.problem
    assert (held.exit_status(), begun.claims["live"]) == (4, False)
    assert github.listed == [(ADVANCE, "closed")]


def test_a_new_scorecard_of_any_size_starts_the_step_again(begun, github):
    begun.tick(GOOD)
    github.commit({"deploy/scorecard.json": scorecard(padding="x" * 2**20)})
    assert (begun.tick().percent, begun.tick().analysis.decision.action) == (50, "wait")
    assert github.listed == [(ADVANCE, "closed")]


def test_a_breach_kills_before_the_forge_is_asked_and_then_rolls_back(begun, github):
    begun.tick(GOOD)
    seen = []
    github.before = lambda *_: seen.append(begun.claims["live"]) or 503
    killed = begun.tick(BAD)
    assert (killed.exit_status(), set(seen)) == (3, {False})
    assert "HTTP 503" in killed.failures[0]

    github.before = lambda *_: None
    begun.tick(), begun.tick()
    assert github.listed == [(ADVANCE, "closed"), (ROLLBACK, "open")]
    assert "resolved is worse" in github.pulls[1]["body"]
    assert github.comments == ["Withdrawn by shiphold: the rollout is to be stopped."]
    github.merge(github.pulls[1])
    assert (begun.tick().status, len(github.pulls)) == ("rolled_back", 2)


def test_a_tick_that_hangs_at_the_forge_delays_no_kill(begun, github):
    arrived, release = threading.Event(), threading.Event()
    github.before = lambda *_: arrived.set() or (release.wait(60) and None)
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(begun.tick)
        arrived.wait(60)
        assert begun.tick(BAD).kill
        release.set()
        assert hung.result().kill
    assert (begun.claims["live"], github.listed) == (False, [(ROLLBACK, "open")])


def test_grades_pause_for_good_and_neither_kill_nor_promote(begun, github):
    assert begun.tick(grades(0.2), "eval").pull is None
    begun.tick(GOOD)
    paused = begun.tick(grades(-0.5), "eval")
    assert (paused.exit_status(), paused.kill, begun.claims["live"]) == (3, None, True)
    begun.tick(grades(0), "eval")
    assert github.listed == [(ADVANCE, "closed"), ("Pause chat", "open")]
    github.merge(github.pulls[1])
    assert (begun.tick().status, begun.claims["live"]) == ("paused", False)
    begun.merge("status: paused", "status: running")
    assert (begun.tick().percent, begun.tick().exit_status()) == (50, 0)


@pytest.mark.parametrize(("change", "title"), [(0, "Advance chat to canary"), (-0.5, ROLLBACK)])
def test_grades_end_a_shadow_step_which_exposes_nobody(stage, github, change, title):
    stage.merge("step:   canary", "step: shadow")
    stage.tick()
    assert (stage.claims["buckets"], stage.claims["named"]) == (0, [])
    assert stage.tick(grades(change), "eval").kill is None
    assert github.listed == [(title, "open")]


def test_a_promotion_stays_open_while_the_evidence_wavers(begun, github):
    begun.tick(GOOD)
    assert begun.tick(rates(0.9, 0.8)).analysis.decision.action == "wait"
    assert github.listed == [(ADVANCE, "open")]


@pytest.mark.parametrize("samples", [GOOD, BAD])
def test_what_a_person_closed_stays_closed(begun, github, samples):
    begun.tick(samples)
    github.pulls[0]["state"] = "closed"
    del github.branches[github.pulls[0]["head"]]
    begun.merge("# The new prompt.", "# Reworded.")
    assert (begun.tick().pull.state, len(github.pulls)) == ("closed", 1)


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("status", [400, 502], ids=["cut short", "repeated"])
def test_a_lost_answer_makes_no_duplicate(begun, github, write, status):
    once = [status]
    github.after = lambda *asked: once.pop() if once and asked == write else None
    assert bool(begun.tick(GOOD).failures) == (status == 400)
    assert begun.tick().failures == []
    assert (github.listed, len(github.commits)) == ([(ADVANCE, "open")], 3)


def test_a_promotion_whose_answer_was_lost_is_withdrawn_too(begun, github):
    github.after = lambda *asked: 400 if asked == WRITES[-1] else None
    begun.tick(GOOD), begun.tick(BAD)
    assert github.listed == [(ADVANCE, "closed"), (ROLLBACK, "open")]


def test_ticks_at_once_kill_once_and_open_one_pull_request(begun, github):
    begun.measure(BAD)
    with ThreadPoolExecutor(4) as pool:
        ticks = [pool.submit(begun.tick) for _ in range(4)]
    assert [tick.result().failures for tick in ticks] == [[]] * 4
    assert github.listed == [(ROLLBACK, "open")]
    assert sorted(begun.events) == ["kill", "lift", "rollback", "step"]


def test_a_kill_outlasts_edits_and_renames(begun, github):
    begun.tick(BAD)
    begun.merge("margin: 0.1", "margin: 0.9")
    assert begun.tick().kill
    begun.file = begun.file.rename(begun.file.with_name("moved.yaml"))
    assert begun.tick().kill
    begun.file = begun.file.rename(begun.file.with_name("chat.yaml"))
    begun.merge("rollout: chat", "rollout: chat-2"), begun.edit("rollout: chat", "rollout: chat-2")
    assert (begun.tick().percent, begun.claims["live"]) == (0, False)


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_lost_record_exposes_nobody_until_a_person_lifts(begun, github, is_renamed):
    begun.tick(BAD)
    shutil.rmtree(begun.home.folder.parent)
    if is_renamed:
        begun.merge("rollout: chat", "rollout: two"), begun.edit("rollout: chat", "rollout: two")
    held = begun.tick()
    assert "no record of the kill switch" in held.problem
    assert (held.exit_status(), begun.claims["live"], len(github.pulls)) == (4, False, 1)
    switch.lift(begun.file, "The provider was down")
    assert begun.tick().percent == 50
    with pytest.raises(InputError, match="not killed"):
        switch.lift(begun.file, "Again")


def test_only_the_build_that_shipped_is_served(begun, github, site, connect):
    conditions = {"variants": {"new": {"version": "abc"}}}
    github.commit({"deploy/scorecard.json": scorecard(conditions=conditions)})
    assert begun.tick().candidate == "new@abc"
    site.listing = begun.home.list.read_bytes
    builds = ["new@abc", "new@def", "new"]
    assert [connect(begun.public_key, candidate=b).live for b in builds] == [True, False, False]


def test_after_a_lift_old_evidence_neither_kills_nor_promotes(begun, github):
    begun.tick(BAD)
    with pytest.raises(InputError, match="reason is empty"):
        switch.lift(begun.file, " ")
    switch.lift(begun.file, "The provider was down")
    assert (begun.tick().percent, begun.tick().kill) == (50, None)
    assert github.listed == [(ROLLBACK, "closed")]
    assert "The provider was down" in [entry.detail.reason for entry in begun.home.audit]

    begun.measure(GOOD)
    switch.kill(begun.file, "By mistake"), switch.lift(begun.file, "It was a mistake")
    begun.tick()
    assert (begun.tick().analysis.decision.action, len(github.pulls)) == ("wait", 1)
    assert begun.tick(BAD).pull.number == 2
    assert not begun.home.audit.verify().flaws


def test_a_kill_by_hand_needs_no_key_and_reaches_clients_at_once(begun, site, connect):
    site.listing = begun.home.list.read_bytes
    client = connect(begun.public_key)
    assert client.assign("a@example.invalid") == "candidate"
    assert "example" not in str(begun.claims)
    begun.file.with_name("signing.pem").unlink()
    switch.kill(begun.file, "Complaints")
    assert client.refresh()
    assert client.assign("a@example.invalid") == "baseline"


def test_a_kill_in_another_checkout_says_that_it_reaches_nobody(stage):
    with pytest.raises(InputError, match="where the controller runs"):
        switch.kill(stage.file, "Complaints")


def test_a_store_that_cannot_be_opened_stops_no_rollback(begun, github):
    begun.edit(
        "evidence: {",
        f"evidence: {{clickhouse: {{url: '{github.url}', password: {{file: gone}}}}, ",
    )
    controller = Controller(load_rollout(begun.file), pull_request)
    assert "`evidence.clickhouse.password`" in controller.tick_alone().failures[0]
    switch.kill(begun.file, "Blind")
    assert (controller.tick_alone().failures, github.listed) == ([], [(ROLLBACK, "open")])


def test_the_list_is_signed_anew_unless_the_evidence_is_out_of_reach(begun, github):
    first = begun.claims
    github.before = lambda *_: 404
    assert begun.tick().exit_status() == 1
    assert (second := begun.claims)["serial"] > first["serial"] + 1
    assert second["live"]
    github.before, begun.is_down = lambda *_: None, True
    assert (begun.tick().failures, begun.claims) == (["ClickHouse is down"], second)
    begun.merge("version: 1", "version: 1\nstatus: paused")
    assert (begun.tick().status, begun.claims["live"]) == ("paused", False)


def test_text_in_a_pull_request_stays_text(begun, github):
    token = os.environ["GITHUB_TOKEN"]
    switch.kill(begun.file, f"@b `x` <img src=x> [a](/b) fixes #1\n# {token}")
    begun.tick()
    body = github.pulls[0]["body"]
    parts = [part for block in MarkdownIt().parse(body) for part in block.children or ()]
    assert {part.type for part in parts} == {"text", "code_inline", "strong_open", "strong_close"}
    assert [part.type for part in parts if "@b" in part.content] == ["code_inline"]
    assert token not in body + begun.home.audit.path.read_text()
