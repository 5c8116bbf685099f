import asyncio
import json
import signal
import subprocess
import sys

import pytest

import shiphold
from tests.runner.scratch import PAIR, gate, notes, run, write_suite

YES = "async def answer(n): return note(n) or 'yes'"


def test_every_call_returns_a_scorecard_and_prints_nothing(project, capfd):
    write_suite(project, YES, cases=30, variants=PAIR, repeats={"min": 2})
    folder = project.folder / "run"
    cards = [gate(project), shiphold.report(folder), shiphold.regrade(str(folder))]
    assert [card.verdict for card in cards] == ["ship"] * 3
    assert isinstance(shiphold.compare(folder), shiphold.Scorecard)
    assert json.loads(cards[0].to_json())["variants"]["new"]["pass_rate"]["value"] == 1
    assert capfd.readouterr() == ("", "")


def test_calls_work_inside_a_running_loop_and_leave_it_as_it_was(project):
    write_suite(project, YES)

    async def notebook():
        before = asyncio.get_running_loop(), signal.getsignal(signal.SIGINT), list(sys.path)
        cards = run(project), shiphold.regrade(project.folder / "run")
        await asyncio.sleep(0)
        assert before == (asyncio.get_running_loop(), signal.getsignal(signal.SIGINT), sys.path)
        return cards

    assert [card.agent_calls for card in asyncio.run(notebook())] == [2, 0]


def test_a_repeatable_option_takes_one_name_or_a_list(project):
    write_suite(project, YES, cases=3, variants=PAIR)
    card = run(project, variant="new", case=["c0", "c2"])
    assert (list(card.variants), sorted(notes(project))) == (["new"], [0, 2])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"max_cost": 1}, "no option `max_cost`.*max_cost_usd"),
        ({"max_cost_usd": 0}, "max_cost_usd"),
        ({"max_cost_usd": float("nan")}, "max_cost_usd"),
        ({"repeats": 0}, "repeats"),
        ({"concurrency": "many"}, "concurrency"),
        ({"retry_errors": True}, "goes with --resume"),
        ({"variant": "newer"}, "no variant `newer`"),
        ({"case": "c9"}, "c9"),
    ],
)
def test_a_bad_option_is_refused_before_anything_runs(project, options, named):
    write_suite(project, YES, variants=PAIR)
    with pytest.raises(shiphold.InputError, match=named):
        run(project, **options)
    assert not (project.folder / "run").exists()


@pytest.mark.parametrize(
    ("code", "also"),
    [
        ("import shiphold", {"msgspec", "click", "asyncio"}),
        ("from shiphold import Reply, current_trial", {"click", "asyncio"}),
        ("import shiphold.cli", {"asyncio"}),
    ],
)
def test_importing_loads_nothing_heavy(code, also):
    heavy = {"numpy", "aiohttp", "jsonschema", "genai_prices", "yaml", "psutil", "rich", "uvloop"}
    argv = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not (heavy | also) & set(subprocess.check_output(argv, text=True).split())


def test_calls_write_the_reports_that_the_commands_do(project):
    write_suite(project, YES, variants=PAIR)
    page, text, xml = (project.folder / f"out/r.{ending}" for ending in ("html", "md", "xml"))
    gate(project, html=str(page))
    shiphold.compare(project.folder / "run", markdown=text)
    shiphold.report(project.folder / "run", junit=xml)
    assert "<html" in page.read_text()
    assert "old → new" in text.read_text(encoding="utf-8")
    assert "<testsuites" in xml.read_text(encoding="utf-8")
