import subprocess

import pytest

import shiphold
from shiphold import InputError
from shiphold.drafting.discovery import start_from
from shiphold.drafting.weekly import draft_week
from shiphold.render.views.discovery import page
from shiphold.suite.load import load_suite
from shiphold.suite.schema.declared import SITUATIONS
from shiphold.trust.cases.coverage import coverage_of
from shiphold.trust.traffic.store import import_exports
from tests.drafting.shop import cases_of, export, refund, talk
from tests.in_process import project as project

PLANTED = ("sk-ant-" + "api03-Zq7wXk2LmN9pRt4V", "jo.bloggs@example.org", "4111111111111111")


def test_tau_bench_goes_from_export_to_a_replay_near_its_published_rate(project, shared_data):
    transcripts = shared_data / "transcripts" / "taubench_airline_gpt4o.jsonl"
    assert project.shiphold("init", "--from", transcripts).status == 0
    assert project.shiphold("cases", "screen", "suite.yaml").status == 0
    score = shiphold.run(project.folder / "suite.yaml", out=project.folder / "run")
    assert [entry.rows for entry in score.conditions.imports] == [200]
    score = score.variants["default"]
    drafted = "".join(path.read_text() for path in project.folder.glob("suite.trust/[cr]*/*"))
    assert not any(detail in drafted for detail in ("mia_li_3668", "1990-04-05"))
    assert (score.cases, score.outcomes) == (50, {"ok": 200})
    assert score.pass_rate.value == pytest.approx(0.42, abs=0.025)


def test_an_existing_suite_takes_drafts_and_replays_them_unedited(project):
    text = "agent: {command: [cat]}  # mine\ncases: [{id: a, input: b, expect: b}]\n"
    suite = project.write("suite.yaml", text)
    import_exports(suite, [export(project, [refund(1), refund(2)])])
    said = project.shiphold("cases", "draft", "suite.yaml").stdout
    ran = project.shiphold(*said.rpartition("Next: shiphold ")[2].split(), "--json")
    assert (ran.status, ran.card["variants"]["recorded"]["outcomes"]) == (0, {"ok": 2})
    assert suite.read_text() == text


def test_planted_secrets_reach_no_tracked_file_and_the_cases_still_replay(project):
    def row(secret):
        given = {"to": secret, secret: [int(PLANTED[2])]}
        calls = (f"get {secret}", given, f'{{"x": "{secret}"}}'), ("send_bill", given, secret)
        named = ("id", "task_id", "category", "model", "version", "system")
        turns = (f"Bill {secret}", *calls, f"Sent to {secret}"), (f"Is {secret} right?", secret)
        return talk(*turns, timestamp="2026-03-30T12:00:00Z", **dict.fromkeys(named, secret))

    rows = [*map(row, PLANTED), refund(1, error=f"no {PLANTED[0]}")]
    folder = project.folder / "evals"
    (suite, *_), _ = start_from(folder, [export(project, rows, f"{PLANTED[1]}.jsonl")], page)
    draft_week(suite)
    assert shiphold.run(suite, out=folder / "run").variants["default"].pass_rate.value == 1
    assert len(cases_of(suite)) == 3
    subprocess.run("git init -q && git add -A", shell=True, cwd=folder, check=True)
    tracked = subprocess.check_output(["git", "diff", "--cached"], cwd=folder, text=True)
    assert "recordings/" in tracked
    assert [part for part in ("Zq7wXk", "bloggs", "41111111") if part in tracked] == []


def test_the_page_dates_the_last_change_and_marks_what_is_a_guess(project):
    models = {1: "old", 2: "old", 3: "new", 4: "new", 5: "new"}
    rows = [
        refund(day, model=model, system=f"Today is {day}", timestamp=f"2026-03-0{day}T10:00:00Z")
        for day, model in models.items()
    ]
    rows.append(refund(9, category="<img src=x>|bills"))
    start_from(project.folder, [export(project, rows)], page)
    text = (project.folder / "discovery.md").read_text()
    assert "From 2026-03-04 to 2026-03-05 (2 traces)" in text
    assert "| 2026-03-03 | model | old | new |" in text
    assert "| refund | 83.3% | draft |" in text
    assert "| category | unanswerable | ambiguous |" in text
    assert "| `<img src=x>\\|bills` | 16.7% | observed |" in text


@pytest.mark.parametrize("offered", [["refund", "cancel"], []])
def test_the_drafted_lists_count_the_cases_once_they_are_confirmed(project, offered):
    tools = [{"type": "function", "function": {"name": name}} for name in offered]
    source = export(project, [refund(n, tools=tools) for n in (1, 2)])
    (suite, *_), _ = start_from(project.folder, [source], page)
    assert {*load_suite(suite).inventory.tools} == {"get_order", "refund", *offered}
    with pytest.raises(InputError, match="nobody has confirmed"):
        coverage_of(load_suite(suite))
    suite.write_text(suite.read_text().replace("  draft: true\n", "\n"))
    cells = {c.row: c.cases for c in coverage_of(load_suite(suite)).entries}
    assert cells == ({"refund": 2, "cancel": 0} if offered else dict.fromkeys(SITUATIONS, 0))


def test_deleting_the_last_case_with_some_check_leaves_the_drafted_suite_sound(project):
    rows = [refund(1), talk(("Hello", "Hi"))]
    (suite, *_), _ = start_from(project.folder, [export(project, rows)], page)
    next(f for f in project.folder.glob("*/cases/*") if "tool_called" in f.read_text()).unlink()
    assert len(load_suite(suite).cases) == 1


@pytest.mark.parametrize("name", ["suite.yaml", "discovery.md"])
def test_init_writes_nothing_if_a_file_is_in_the_way(project, name):
    mine, source = project.write(f"evals/{name}", "mine"), export(project, [refund(1)])
    with pytest.raises(InputError, match="this file exists"):
        start_from(mine.parent, [source], page)
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
