import csv
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

import shiphold
from benchmarks.history import entries
from shiphold.errors import InputError
from shiphold.records.audit import AuditLog
from shiphold.release.drift.checks import check, pin
from shiphold.release.history import history, record, verify
from shiphold.render import sheet_text
from shiphold.render.history_csv import write_csv
from shiphold.render.html import sheet_page
from shiphold.render.sheet import Chart
from shiphold.render.views.history import sheet

VARIANTS = [{"name": "current", "model": "asked-for"}, {"name": "next", "model": "other"}]


@pytest.fixture
def shop(watched):
    return watched


def of(shop):
    return history([shop.file]).suites[0]


def test_runs_and_gates_are_listed_by_version(shop):
    shop.suite(variants=VARIANTS)
    shiphold.run(shop.file, variant="current")
    card = shiphold.gate(shop.file, repeats=2)
    ran = shop.project.installed("history", "suite.yaml", "--json", "--csv", "out/history.csv")
    [suite] = ran.card["suites"]
    assert [(r["command"], r["variant"], r["verdict"]) for r in suite["results"]] == [
        ("run", "current", None),
        ("gate", "current", "baseline"),
        ("gate", "next", card.verdict),
    ]
    assert suite["results"][2]["pass_rate"] == card.variants["next"].pass_rate.value
    assert [v["spend"]["cost_usd"] for v in suite["versions"]] == pytest.approx([0.07, 0.02])
    assert len(Path("out/history.csv").read_text().splitlines()) == 4


def test_each_result_has_the_command_that_made_it_and_each_version_one_name(file_shop):
    file_shop.suite({})
    file_shop.project.write(".gitignore", "__pycache__/\n.shiphold/\n")
    file_shop.git("init", "-b", "main")
    file_shop.commit()
    file_shop.start("default").commit()
    file_shop.project.write("agent.py", Path("agent.py").read_text() + "# next\n")
    file_shop.gate(None)
    file_shop.validate()
    pin(file_shop.path, "first", repeats=2)
    check(file_shop.path, repeats=2)
    assert [(r.command, r.name) for r in history([file_shop.path]).suites[0].results] == [
        *(("run", "v1"), ("gate", "v1"), ("gate", "default"), ("validate", "default")),
        *(("drift pin", "v1"), ("drift check", "v1")),
    ]


def test_a_regraded_run_is_listed_once_with_its_new_grades(shop):
    run = shiphold.run(shop.file, repeats=2).run
    shop.suite(cases=[case | {"expect": "neither"} for case in shop.cases])
    shiphold.regrade(run)
    [result] = of(shop).results
    assert (result.command, result.pass_rate, result.cost_usd) == ("run", 0, pytest.approx(0.02))


def test_spend_belongs_to_the_model_that_answered_and_is_counted_once(shop):
    shop.suite(variants=VARIANTS[:1])
    shiphold.run(shop.file, out="first", repeats=2)
    shop.provide(model="fallback")
    shiphold.run(resume="first", max_repeats=5)
    shiphold.run(shop.file, out="second", repeats=2)
    shiphold.compare("first", "second")
    spend = {model: each.cost_usd for model, each in of(shop).spend.items()}
    assert spend == pytest.approx({"small-1": 0.02, "fallback": 0.05})


def test_results_under_different_simulated_users_are_kept_apart(shop):
    [entry] = entries(1)
    for name in ("calm", "terse"):
        detail = replace(entry.detail, run=name, simulator=name)
        AuditLog(shop.file).append(replace(entry, id=name, detail=detail))
    found = history([shop.file])
    assert sorted(v.latest.simulator for v in of(shop).versions) == ["calm"] * 2 + ["terse"] * 2
    charts = [block for block in sheet(found).panels[0].blocks if isinstance(block, Chart)]
    assert [len(chart.labels) for chart in charts] == [1] * 4
    assert "(simulated user terse)" in sheet_text.render(sheet(found))
    write_csv(found, Path("history.csv"))
    assert Path("history.csv").read_text().count(",terse,ship,") == 1


def test_an_unreported_cost_is_unknown(shop):
    shop.project.write("plain.py", "def run(text):\n    return 'right'\n")
    shop.suite(agent={"python": "plain:run"})
    shiphold.run(shop.file)
    assert (of(shop).results[0].cost_usd, of(shop).spend["unknown"].cost_usd) == (None, None)


def test_a_run_from_elsewhere_is_recorded_once(shop):
    shutil.copytree(".", "ci", ignore=shutil.ignore_patterns("ci"))
    shiphold.run("ci/suite.yaml", out="ci/run")
    assert of(shop).results == []
    assert record(shop.file, [Path("ci/run")]) == (1, 0)
    log = AuditLog(shop.file).path.read_bytes()
    shutil.copytree("ci/run", "copy")
    assert record(shop.file, [Path("copy")]) == (0, 1)
    assert (AuditLog(shop.file).path.read_bytes(), len(of(shop).results)) == (log, 1)
    with pytest.raises(InputError, match="a run of suite, not other"):
        record(shop.suite(suite="other"), [Path("copy")])


def test_an_edited_line_is_named(shop):
    log = AuditLog(shop.file)
    log.append(*entries(5))
    assert verify([shop.file]).exit_status() == 0
    lines = log.path.read_text().splitlines(keepends=True)
    lines[2] = lines[2].replace('"ship"', '"block"')
    log.path.write_text("".join(lines))
    ran = shop.project.shiphold("history", "suite.yaml", "--verify")
    assert ran.status == 3
    assert "suite.jsonl:3: this line was edited" in ran.stdout


def test_a_head_from_before_shows_a_log_that_was_cut_short(shop):
    log = AuditLog(shop.file)
    log.append(*entries(5))
    heads = verify([shop.file]).chains[0].heads
    log.path.write_text("".join(log.path.read_text().splitlines(keepends=True)[:-1]))
    assert (verify([shop.file]).exit_status(), verify([shop.file], heads).exit_status()) == (0, 3)


def test_names_stay_text_in_a_spreadsheet_a_page_and_a_terminal(shop):
    shop.suite(suite="=cmd()")
    shop.provide(model="<script>\x1b[2J")
    shiphold.run(shop.file)
    found = history([shop.file])
    write_csv(found, Path("history.csv"))
    with Path("history.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["suite"], float(row["cost_usd"])) == ("'=cmd()", pytest.approx(0.05))
    assert "<script>\x1b" not in sheet_page.render(sheet(found))
    assert "\x1b[2J" not in sheet_text.render(sheet(found))


def test_the_page_draws_trends_with_the_promotions(shop):
    AuditLog(shop.file).append(*entries(30))
    page = sheet_page.render(sheet(history([shop.file])))
    assert (page.count('class="chart"'), page.count('class="event"')) == (2, 3)
    assert "production moved from v2 to v3" in page
    assert of(shop).results[-1].name == "v3"


def test_a_suite_is_not_taken_for_the_csv_to_write(shop):
    other = shop.project.write("other.yaml", "cases: []")
    ran = shop.project.shiphold("history", "--csv", "other.yaml", "suite.yaml")
    assert (ran.status, other.read_text()) == (2, "cases: []")


def test_an_export_replaces_an_export_and_no_other_csv(shop):
    labels = shop.project.write("labels.csv", "id,label")
    names = ("labels.csv", "out.csv", "out.csv")
    ran = [shop.project.shiphold("history", "suite.yaml", "--csv", name) for name in names]
    assert ([each.status for each in ran], labels.read_text()) == ([2, 0, 0], "id,label")


def test_a_misspelt_suite_is_no_empty_history(shop):
    assert "Nothing is recorded" in sheet_text.render(sheet(history([shop.file])))
    for reader in (history, verify):
        with pytest.raises(InputError, match="not a suite file"):
            reader([Path("siute.yaml")])
