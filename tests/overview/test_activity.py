import subprocess
from pathlib import Path

import pytest

from shiphold.errors import InputError
from shiphold.overview.notes import add_note
from shiphold.overview.status import status_of
from shiphold.records.activity import LOG, activity_log
from shiphold.release.drift.checks import pin
from shiphold.render.html import sheet_page
from shiphold.render.production import keep
from shiphold.render.sheet import Sheet
from shiphold.render.views.status import sheet
from tests.runner.scratch import commit_all

SUITE = {
    "agent": {"command": ["cat"], "io": "text"},
    "cases": [{"id": 1, "input": "a", "expect": "a"}],
}


def test_commands_are_logged_with_their_ending_and_git_ignores_the_log(project):
    project.write("suite.yaml", SUITE)
    project.write(".gitignore", "run\n")
    commit_all(project)
    project.installed("run", "suite.yaml", "--out", "run")
    project.shiphold("run", "--help")
    project.shiphold("gate", "suite.yaml")
    ran, refused = activity_log()
    assert (ran.args, ran.status, ran.text) == (("run", "suite.yaml", "--out", "run"), 0, "")
    assert ran.seconds > 0
    assert (refused.status, "only one variant" in refused.text) == (2, True)
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_reading_results_or_being_refused_leaves_no_folder(project):
    project.write("results.csv", "variant,case,trial,passed\na,1,0,1\n")
    assert project.shiphold("report", "results.csv").status == 0
    assert project.shiphold("run", "absent.yaml").status == 2
    assert [path.name for path in project.folder.iterdir()] == ["results.csv"]


def test_no_secret_reaches_the_log(project, monkeypatch):
    named, shaped, unknown = "opaque-41-value", "sk-ant-" + "x1" * 12, "hunter2"
    project.env["SHOP"] = named
    monkeypatch.setenv("SHOP", named)
    project.write("suite.yaml", {**SUITE, "secrets_env": ["SHOP"]})
    add_note(f"{named} and {shaped} leaked", "note")
    project.shiphold("run", "suite.yaml", "--case", named, "--tag", shaped)
    project.shiphold("run", "--password", unknown)
    assert len([*activity_log()]) == 3
    assert not any(secret in LOG.read_text() for secret in (named, shaped, unknown))


def test_a_log_that_cannot_be_written_changes_no_result(project):
    project.write("suite.yaml", SUITE)
    LOG.mkdir(parents=True)
    ran = project.shiphold("run", "suite.yaml", "--json")
    assert (ran.status, ran.card["agent_calls"], "activity" in ran.stderr) == (0, 5, False)
    assert status_of().log_fault


def test_a_damaged_log_is_named_and_status_still_answers():
    add_note("Who labels?", "question")
    LOG.write_text(LOG.read_text() + "{}x\n")
    status = status_of()
    assert (len(status.questions), "log.jsonl:2" in status.log_fault) == (1, True)


def test_a_question_is_open_until_it_is_answered():
    assert [add_note(text, "question").question for text in ("Who?", "When?")] == [1, 2]
    add_note("a and b", "answer", 1)
    assert [question.text for question in status_of().questions] == ["When?"]
    with pytest.raises(InputError, match=r"question 1 is not open\. Open: 2"):
        add_note("again", "answer", 1)


@pytest.mark.parametrize("text", [" ", "x" * 4001])
def test_an_empty_or_endless_note_is_refused(text):
    with pytest.raises(InputError, match="1 to 4,000"):
        add_note(text, "note")
    assert not Path(".shiphold").exists()


def test_a_checkpoint_holds_the_activity_since_that_suites_last_one(project):
    for name in ("a.yaml", "b.yaml"):
        project.write(name, SUITE)
    project.shiphold("note", "--question", "Is <script>alert(1)</script> text?")
    add_note("Keep the margin", "decision")
    assert project.shiphold("status", "a.yaml", "--html", "page.html").status == 0
    page = Path("page.html").read_text()
    assert all(word in page for word in ("Roadmap", "Keep the margin", "&lt;script&gt;alert"))
    add_note("Later", "note")
    ours, theirs = (status_of(Path(name), is_checkpoint=True) for name in ("a.yaml", "b.yaml"))
    assert [entry.text for entry in ours.checkpoint.activity] == ["Later"]
    assert (len(ours.questions), len(theirs.checkpoint.activity)) == (1, 3)


def test_a_checkpoint_shows_what_the_suite_declares_and_no_credential(project, monkeypatch):
    monkeypatch.setenv("TILL", "opaque-41-value")
    design = {
        "inventory": {"channels": ["<b>chat</b>"], "tools": {"refund": ["TILL"]}},
        "failure_modes": {"rude": {"monitored_by": "the complaints desk"}},
        "coverage": {"entries": [{"id": "refunds", "planned": {"rude": "In May"}}]},
        "budgets": {"all": {"error_rate": 0.125}},
        "standard": [{"id": "act", "text": "Refund at once"}],
    }
    suite = project.write("suite.yaml", SUITE | design)
    add_note("It is opaque-41-value", "note")
    page = sheet_page.render(sheet(status_of(suite, is_checkpoint=True)))
    said = "&lt;b&gt;chat", "refund: TILL", "complaints desk", "rude: In May", "0.125", "at once"
    assert ([text for text in said if text not in page], "opaque" in page) == ([], False)


def test_status_lists_what_watches_production(project):
    def states():
        return [part.state for part in status_of(suite).components if part.phase == "watch"]

    suite = project.write("suite.yaml", SUITE)
    assert states() == ["not yet"] * 4
    pin(suite, "first", repeats=20)
    keep(suite, "monitor", Sheet("suite", "", []))
    assert states() == ["partly", "not yet", "not yet", "done"]
