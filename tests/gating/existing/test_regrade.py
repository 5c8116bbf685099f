import shutil

import pytest

import shiphold
from tests.runner.scratch import attempts, notes, only, resume, run, write_suite

MAYBE = "async def answer(n): return note(n) or 'maybe'"
MENDED = [{"id": f"c{n}", "input": n, "expect": "maybe"} for n in range(2)]


@pytest.fixture
def folder(project):
    """A run in which every trial failed its check."""
    write_suite(project, MAYBE, repeats=2)
    run(project)
    return project.folder / "run"


def test_a_regrade_calls_no_agent_and_keeps_the_earlier_grades(project, folder):
    before = attempts(project)
    write_suite(project, "raise SystemExit('not even imported')", cases=MENDED)
    card = shiphold.regrade(folder)
    assert (card.agent_calls, len(notes(project)), attempts(project)) == (0, 4, before)
    cards = [card, shiphold.report(folder), shiphold.report(folder, grading=0)]
    assert [only(each).pass_rate.value for each in cards] == [1, 1, 0]
    with pytest.raises(shiphold.InputError, match="gradings 0 to 1"):
        shiphold.report(folder, grading=2)


def test_a_regrade_with_another_suite_keeps_the_policy_of_the_run(project, folder):
    other = write_suite(project, threshold=0.9).rename(project.folder / "other.yaml")
    card = shiphold.regrade(folder, suite=other)
    assert (card.grading, card.policy.threshold, card.exit_status()) == (1, None, 0)


@pytest.mark.parametrize("cases", [MENDED[:1], [MENDED[0], MENDED[1] | {"input": 9}]])
def test_a_lost_or_rewritten_case_is_refused(project, folder, cases):
    write_suite(project, cases=cases)
    with pytest.raises(shiphold.InputError, match="rewritten or removed: c1"):
        shiphold.regrade(folder)


def test_a_run_without_its_outputs_can_be_reported_and_not_regraded(folder):
    shutil.rmtree(folder / "raw")
    with pytest.raises(shiphold.InputError, match="outputs are not here"):
        shiphold.regrade(folder)
    assert only(shiphold.report(folder)).trials == 4


def test_new_grades_take_effect_all_at_once_or_not_at_all(project, folder):
    write_suite(project, cases=MENDED, concurrency=1)
    transcripts = folder / "raw/transcripts.jsonl"
    transcripts.write_bytes(transcripts.read_bytes()[:-9])
    with pytest.raises(shiphold.InputError, match="is damaged"):
        shiphold.regrade(folder)
    card = shiphold.report(folder)
    assert (card.grading, only(card).pass_rate.value) == (0, 0)


def test_a_regraded_run_resumes_under_the_new_checks(project, folder):
    write_suite(project, cases=MENDED, repeats=2)
    shiphold.regrade(folder)
    score = only(resume(project, max_repeats=3))
    assert (score.trials, score.pass_rate.value) == (6, 1)
