import hashlib
import json
import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats

import shiphold
from shiphold.errors import InputError
from shiphold.exchange import Usage
from shiphold.records.evidence.imports import imports_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.traffic.trace import Origin, Trace
from shiphold.trust.traffic.store import import_exports, stored_traces
from shiphold.trust.traffic.sweep import sweep
from tests.in_process import project as project

LOG = """\
id,timestamp,input,output,kind,latency_ms,error
1,2027-01-02T10:00:00Z,I am ann@example.com,Hello,greeting,100,
2,2027-01-01T10:00:00Z,Refund 4111 1111 1111 1111,,refund,900,no card for ann@example.com
"""


@pytest.fixture
def folder(tmp_path):
    return TrustFolder.of(tmp_path / "suite.yaml")


def store_import(folder, paths, *pairs):
    swept = import_exports(folder.path.with_suffix(".yaml"), paths, pairs=pairs)
    return swept.imports[0], swept.is_new


def contents(folder):
    return {path: path.read_bytes() for path in folder.path.rglob("*.jsonl")}


def trace(**fields):
    return Trace(id="t", origin=Origin("table"), **fields)


def test_the_sweep_is_held_to_the_budgets_that_traces_can_tell(project):
    each = {"latency_p90": 0.5, "cost_per_answer": 1}
    suite = project.write("suite.yaml", {"budgets": {"refund": each, "all": {"error_rate": 0.5}}})
    found = import_exports(suite, [project.write("log.csv", LOG)], pairs=["category=kind"])
    seen = [(each.value, each.is_met) for each in found.budgets]
    assert seen == [(0.9, False), (None, None), (0.5, True)]


def test_the_command_needs_no_suite_and_git_sees_only_a_redacted_manifest(project):
    export = project.write("ann@example.com.csv", LOG)
    query = "user=ann@example.com&api_key=abc123def"
    ran = project.shiphold("import", export, "--query", query, "--map", "category=kind")
    assert ran.status == 0
    assert "greeting" in ran.stdout
    assert "no card for [email:" in ran.stdout
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    listing = ["git", "ls-files", "--others", "--exclude-standard", "suite.trust"]
    assert subprocess.check_output(listing, cwd=project.folder) == b"suite.trust/imports.jsonl\n"
    (entry,) = project.lines("suite.trust/imports.jsonl")
    assert "ann@" not in json.dumps(entry)
    assert "abc123def" not in json.dumps(entry)
    assert (entry["rows"], entry["hash"]) == (2, hashlib.sha256(export.read_bytes()).hexdigest())
    assert entry["window"] == {"first": "2027-01-01T10:00:00Z", "last": "2027-01-02T10:00:00Z"}
    card = project.shiphold("import", "--json").card
    assert (card["schema"], card["categories"]["refund"]["errors"]) == ("shiphold/sweep@1", 1)


def test_importing_the_same_file_again_changes_nothing(project, folder):
    entry, is_new = store_import(folder, [project.write("a.csv", LOG)])
    before = contents(folder)
    copies = [project.write("b.csv", LOG), project.write("c.csv", LOG)]
    assert (store_import(folder, copies), is_new) == ((entry, False), True)
    assert contents(folder) == before


def test_a_fresh_clone_is_told_how_to_get_its_data_back(project, folder):
    path = project.write("a.csv", LOG)
    store_import(folder, [path])
    before = contents(folder)
    shutil.rmtree(folder.private)
    with pytest.raises(InputError, match=r"shiphold import a\.csv"):
        list(stored_traces(folder))
    store_import(folder, [path])
    assert contents(folder) == before


def test_the_last_way_of_reading_a_file_holds(project, folder):
    path = project.write("a.csv", LOG)
    for pairs, category in (([], None), (["category=kind"], "greeting"), ([], None)):
        store_import(folder, [path], *pairs)
        first, _ = stored_traces(folder)
        assert first.category == category


def test_overlapping_exports_count_a_trace_once_and_reused_row_numbers_twice(project, folder):
    store_import(folder, [project.write("a.csv", LOG)])
    store_import(folder, [project.write("b.csv", LOG + "3,,New,,,,\n")])
    store_import(folder, [project.write("c.csv", "id,input\n1,Other\n")])
    assert sorted(trace.id for trace in stored_traces(folder)) == ["1", "1", "2", "3"]


@pytest.mark.parametrize("text", [LOG + "3,soon,a,b,c,1,\n", "input,output\n", ""])
def test_a_refused_import_leaves_nothing(project, folder, text):
    with pytest.raises(InputError):
        store_import(folder, [project.write("a.csv", text)])
    assert not list(imports_ledger(folder))
    assert not list(folder.private.glob("imports/[!.]*"))


def test_a_secret_of_the_environment_is_not_stored(project, folder, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "shiphold")
    store_import(folder, [project.write("a.csv", "input\nuse shiphold\n")])
    assert next(stored_traces(folder)).messages[0].text == "use [secret:SHOP_TOKEN]"


@pytest.mark.parametrize("pairs", [["input"], ["=a"], ["input=a", "input=b"]])
def test_a_malformed_map_is_refused(project, folder, pairs):
    with pytest.raises(InputError, match="--map"):
        store_import(folder, [project.write("a.csv", LOG)], *pairs)


def test_a_folder_stands_for_its_files_but_not_the_hidden_ones(project, folder):
    path = project.write("export/day/a.csv", LOG)
    project.write("export/.ipynb_checkpoints/a.csv", LOG + "3,,Old,,,,\n")
    assert store_import(folder, [path.parents[1]])[0].rows == 2


def test_a_log_and_an_export_each_point_to_the_command_that_reads_them(folder, shared_data):
    for path in (shared_data / "exports").iterdir():
        if path.name.startswith(("otlp", "lang")):
            with pytest.raises(InputError, match=r"holds traces .* Try: shiphold import /"):
                shiphold.report(path)
        else:
            with pytest.raises(InputError, match=r"holds results of .* Try: shiphold report /"):
                store_import(folder, [path])


def test_shares_and_costs_have_the_textbook_intervals():
    costs = [0.1 + n / 100 for n in range(30)]
    known = [trace(category="a", usage=Usage(cost_usd=cost)) for cost in costs]
    swept = sweep([*known, *[trace(error="down")] * 10])
    share, cost = swept.categories["a"].share, swept.all.cost_usd
    assert (share.low, share.high) == pytest.approx(
        stats.binomtest(30, 40).proportion_ci(0.95, "wilson")
    )
    expected = stats.ttest_1samp(costs, 0).confidence_interval()
    assert (cost.mean.low, cost.mean.high) == pytest.approx(expected, rel=1e-3)
    assert (cost.n, swept.all.error_rate.value, swept.errors["down"].traces) == (30, 0.25, 10)


def test_what_the_export_does_not_record_is_unknown():
    figures = sweep([trace(records_errors=False)]).all
    assert figures.errors is figures.error_rate.value is None
    assert figures.cost_usd.total is figures.latency_ms.p50.value is None


def test_the_interval_of_a_latency_quantile_covers_the_truth():
    samples = np.random.default_rng(0).exponential(size=(300, 100))
    found = [sweep(trace(latency_ms=t) for t in times).all.latency_ms.p90 for times in samples]
    assert np.mean([each.low <= np.log(10) <= each.high for each in found]) >= 0.93


def test_endless_categories_are_gathered_into_one():
    categories = sweep(trace(category=f"c{n}") for n in range(1100)).categories
    assert (len(categories), categories["(others)"].traces) == (1001, 100)
