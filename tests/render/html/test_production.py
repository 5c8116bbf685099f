import pytest

import shiphold
from shiphold.online.rollout.control import switch
from shiphold.overview.status import status_of
from shiphold.records.audit import AuditLog
from shiphold.release.drift.checks import check, pin
from shiphold.render.html import report_page
from tests.in_process import project as project
from tests.online.monitor.test_monitor import traffic
from tests.online.rollout.control.conftest import github, site, stage
from tests.online.rollout.control.stage import GOOD
from tests.online.shadow.pairs import rows, says, write

__all__ = ["github", "site", "stage"]


@pytest.fixture
def card(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("steady.py", "def answer(n): return 'ok'")
    cases = [{"id": f"case-{n}", "input": n, "expect": "ok"} for n in range(3)]
    suite = project.write("suite.yaml", {"agent": {"python": "steady:answer"}, "cases": cases})
    return shiphold.run(suite, repeats=1)


def test_the_latest_grade_and_charts_are_panels_that_quote_nobody(project, card, site):
    assert "Shadow traffic" not in report_page.render(card)
    site.status, site.answer = 400, b"Ann's address"
    pairs = rows(12, candidate=lambda _: says("Go away."))
    graded = project.shiphold("shadow", "grade", write(pairs), "--otlp", site.url)
    assert "Ann's address" in graded.stdout
    traces = write(traffic(lambda row: [row | {"model": "small-2"}]), "traces.jsonl")
    assert project.shiphold("monitor", "suite.yaml", traces).status == 3
    page, shared = report_page.render(card), report_page.render(card, text=False)
    kept = "".join(file.read_text() for file in project.folder.glob(".shiphold/latest/*.json"))
    for word in ("WORSE", "ERROR", "ALARM"):
        assert all(word in each for each in (page, shared, kept))
    for said in ("s address", "Go away", "Refund order", "Where is my order"):
        assert said not in page + shared + kept
    for label in ("category refunds", "small-2"):
        assert (label in page, label in shared) == (True, False)


def test_drift_is_read_from_the_log_and_a_damaged_log_costs_no_report(project, card):
    pin(suite := project.folder / "suite.yaml", "a private reason", repeats=20)
    check(suite, repeats=2)
    assert "Evidence of a decline" in report_page.render(card)
    shared = report_page.render(card, text=False)
    assert ("QUIET" in shared, "a private reason" in shared) == (True, False)
    (log := AuditLog(suite).path).write_text("{}\n" + log.read_text())
    assert "UNREADABLE" in report_page.render(card)


def test_a_rollout_shows_its_kill_and_not_the_pass_before_it(project, card, stage):
    stage.edit("settle: 0s", f"settle: 0s\n    suite: {project.folder / 'suite.yaml'}")
    stage.tick(), stage.tick(GOOD)
    assert all(each in report_page.render(card) for each in ("Rollout chat", "ADVANCE", "resolved"))
    parts = {each.name: each.detail for each in status_of().components}
    assert parts["A/B rollouts"] == "1 rollout"
    switch.kill(stage.file, "complaints")
    shared = report_page.render(card, text=False)
    assert ("KILLED" in shared, "ADVANCE" in shared) == (True, False)
