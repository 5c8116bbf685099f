from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import shiphold
from shiphold.gating.audit import record_run
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import Entry, Event
from shiphold.records.folder import RunFolder

AGENT = """
    import shiphold

    def answer(n):
        model, cost = ("fallback", 3.0) if n else ("small", 1.0)
        return shiphold.Reply(output="yes", model_ids=[model], usage=shiphold.Usage(cost_usd=cost))
"""


def entry(number):
    return Entry.of("suite", None, Event(what=f"step {number}"))


@pytest.fixture
def log(tmp_path):
    log = AuditLog(tmp_path / "suite.yaml")
    log.append(*map(entry, range(5)))
    return log


def rewrite(log, change):
    log.path.write_bytes(b"".join(change(log.path.read_bytes().splitlines(keepends=True))))


@pytest.mark.parametrize(
    ("change", "line", "said"),
    [
        (lambda x: [x[0], x[1].replace(b"step", b"stop"), *x[2:]], 2, "edited"),
        (lambda x: [*x[:4], x[4].replace(b"step", b"stop")], 5, "edited"),
        (lambda x: x[1:], 1, "removed"),
        (lambda x: x[:2] + x[3:], 3, "removed"),
        (lambda x: [x[0], x[2], x[1], *x[3:]], 2, "moved"),
        (lambda x: [*x, x[1]], 6, "twice"),
        (lambda x: [*x, b"<<<<<<< HEAD\n"], 6, "not an entry"),
    ],
)
def test_a_changed_line_is_found(log, change, line, said):
    rewrite(log, change)
    (flaw,) = log.verify().flaws
    assert (flaw.line, said in flaw.message) == (line, True)


def test_a_cut_tail_is_found_only_by_an_anchor(log):
    heads = log.verify().heads
    rewrite(log, lambda lines: lines[:3])
    assert log.verify().flaws == ()
    assert "cut off" in log.verify(heads).flaws[0].message


def test_line_endings_a_bom_and_a_torn_write_are_no_flaws(log):
    rewrite(log, lambda x: [b"\xef\xbb\xbf", *(n[:-1] + b"\r\n" for n in x), b'{"format":"sh'])
    assert log.verify().flaws == ()
    log.append(entry(4), entry(5))
    assert (len(list(log)), log.verify().flaws) == (6, ())


def test_publishing_keeps_the_entries_and_what_they_make_a_repeat(log):
    log.publish()
    assert log.path.parent.name == "suite.release"
    assert log.append(entry(0)) == []
    assert log.verify().entries == 5


def test_processes_that_append_at_once_make_one_chain(log):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(log.append, [entry(n // 2) for n in range(60)]))
    found = log.verify()
    assert (found.entries, len(found.heads), found.flaws) == (30, 1, ())


def test_a_run_is_logged_once_with_its_cost_by_the_model_that_answered(project):
    project.write("agent.py", AGENT)
    suite = project.write(
        "suite.yaml",
        {
            "agent": {"python": "agent:answer"},
            "variants": [{"name": "a", "model": "asked"}, {"name": "b", "model": "other"}],
            "cases": [{"id": n, "input": n, "expect": "yes"} for n in range(2)],
        },
    )
    run = project.folder / "run"
    shiphold.run(suite, out=run, repeats=2)
    assert record_run(suite, RunFolder(run)) == []
    shiphold.compare(run)
    shiphold.compare(run)
    ran, compared = (each.detail for each in AuditLog(suite))
    assert ran.scores[0].cost_usd == {"fallback": 6.0, "small": 2.0}
    assert (compared.verdict, compared.scores[0].cost_usd) == ("hold", {})
