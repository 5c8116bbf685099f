import json
import re
import shutil
from itertools import count

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.records.evidence.calibration import STALE, Confusion
from shiphold.records.evidence.trust import Trust
from shiphold.render import sheet_text
from shiphold.render.views.calibration import sheet
from shiphold.trust.judges.calibration import calibrate
from shiphold.trust.judges.status import statuses
from tests.llm.loopback import serving


def stored(judged):
    return list(Trust.of(judged.path).calibrations)


def test_sixty_labels_make_a_good_judge_count_and_a_second_time_is_free(judged):
    first = judged.worth(judged.rows(45, 15))
    assert (first.counts, first.calls, first.cost_per_judgement_usd) == (True, 60, 0.01)
    before = {file: file.read_bytes() for file in judged.trust.glob("*.jsonl")}
    again = judged.calibrate(judged.rows(45, 15))
    assert (again.imported.new, again.judges["fine"].calls) == (0, 0)
    assert again.next == {"fine": "shiphold report latest"}
    assert {file: file.read_bytes() for file in judged.trust.glob("*.jsonl")} == before
    assert [(c.confusion, c.shortfalls) for c in stored(judged)] == [(Confusion(45, 0, 0, 15), ())]


@pytest.mark.parametrize(
    ("good", "bad", "why"), [(30, 29, "59 labels"), (50, 14, "14 items that people failed")]
)
def test_too_few_labels_do_not_count(judged, good, bad, why):
    found = judged.calibrate(judged.rows(good, bad))
    [shortfall] = stored(judged)[0].shortfalls
    assert why in shortfall
    assert "judge sample suite.json" in found.next["fine"]


def test_repeats_of_an_item_are_one_label(judged):
    rows = [row | {"reference": n} for n in range(30) for row in judged.rows(1, 1)]
    assert judged.worth(rows).labels == judged.worth(rows, by="b").labels == 2


def test_labels_by_a_model_are_left_out(judged):
    rows = [row | {"labeller": "judge:big"} for row in judged.rows(3, 3)]
    found = judged.calibrate(rows + judged.rows(1, 0))
    assert (found.judges["fine"].labels, found.imported.by_models) == (1, 6)
    with pytest.raises(InputError, match="name of the person"):
        judged.calibrate(judged.rows(1, 0), by="judge:big")


def test_a_judge_that_always_passes_does_not_count_whatever_its_floors(judged):
    judged.write_suite("lenient")
    found = judged.calibrate(judged.rows(45, 15))
    assert "TNR is 0%" in found.judges["fine"].shortfalls[0]
    assert re.search(r"fail +bad \d+ +simulated", sheet_text.render(sheet(found)))
    judged.write_suite("lenient", {"min_tnr": 0})
    [shortfall] = judged.worth().shortfalls
    assert "guess" in shortfall


def test_an_error_of_the_judge_is_a_wrong_answer(judged):
    unclear = [{"input": "q", "output": f"mumble {n}", "label": n % 2} for n in range(2)]
    assert judged.calibrate(unclear).exit_status() == 4
    found = judged.calibrate(judged.rows(1, 1))
    assert (found.judges["fine"].confusion, found.exit_status()) == (Confusion(1, 1, 1, 1), 0)
    assert "hard to say" in sheet_text.render(sheet(found))


def test_a_judge_that_raises_on_one_item_is_not_measured_and_does_not_count(judged):
    found = judged.calibrate([*judged.rows(45, 20), {"input": "q", "output": "crash", "label": 0}])
    assert (found.exit_status(), found.judges["fine"].counts, stored(judged)) == (4, False, [])
    text = sheet_text.render(sheet(found))
    assert re.search(r"no idea.*\n.*NOT MEASURED.* did not grade 1 item", text)


@pytest.mark.parametrize(("status", "exit_status"), [(401, 4), (503, 4), (400, 0)])
def test_a_backend_that_goes_down_halfway_is_no_measure_of_its_judge(judged, status, exit_status):
    said = {"content": json.dumps({"rationale": "It is.", "answers": {"q": "yes"}})}
    with serving() as server:
        arrivals = count()
        server.answer({"model": "m", "choices": [{"message": said, "finish_reason": "stop"}]})
        server.before_answering = lambda: next(arrivals) == 3 and server.answer({}, status)
        judged.backend = lambda _: {"url": server.url, "model": "m"}
        judged.write_suite(concurrency=1)
        found = judged.calibrate(judged.rows(3, 3))
    assert (found.exit_status(), bool(stored(judged))) == (exit_status, not exit_status)
    assert ("NOT MEASURED" in sheet_text.render(sheet(found))) == bool(exit_status)


def test_without_labels_nothing_is_stored_and_the_first_step_is_named(judged):
    found = judged.calibrate()
    assert (found.exit_status(), stored(judged)) == (4, [])
    assert "shiphold judge sample" in sheet_text.render(sheet(found))


def test_a_person_can_change_their_mind_and_others_can_outvote_them(judged):
    [passed] = judged.rows(1, 0)
    failed = passed | {"label": "fail"}
    judged.calibrate([failed])
    assert judged.worth([passed]).confusion.pass_pass == 1
    assert judged.worth([failed], by="b").people.disputed == 1
    assert stored(judged)[0].labels == 0
    assert judged.worth([failed], by="c").confusion.fail_pass == 1


def test_a_change_of_mind_is_kept_however_the_name_is_typed(judged):
    [passed] = judged.rows(1, 0)
    judged.calibrate([passed], by="A")
    judged.calibrate([passed | {"label": "fail"}], by="a")
    assert judged.worth([passed], by="A").confusion.pass_pass == 1


def test_an_edited_judge_keeps_its_labels_and_loses_its_calibration(judged):
    judged.calibrate(judged.rows(2, 1))
    status = statuses(judged.suite)["fine"]
    assert (status.passes, status.fails, status.calls, status.calibration.labels) == (2, 1, 0, 3)
    judged.write_suite(judge={"guidance": "Be strict."})
    status = statuses(judged.suite)["fine"]
    assert (status.calibration, status.calls, status.cost_usd) == (None, 3, pytest.approx(0.03))
    assert judged.worth().calls == 3


def test_labels_that_no_longer_apply_are_told_of(judged):
    judged.calibrate(judged.rows(1, 1))
    judged.write_suite(judge={"sees": ["output", "tool_calls"]})
    assert (judged.worth().labels, judged.worth().outdated_labels) == (0, 2)
    judged.write_suite(checks=[{"name": "other", "judge": {"question": "Fine?"}}])
    assert judged.calibrate().orphaned_labels == {"fine": 2}


def test_calibrating_later_changes_the_report_without_a_rerun(judged):
    judged.write_suite("eager", cases=[{"id": word, "input": word} for word in ("good", "bad")])
    [before] = shiphold.run(judged.path, out="run").variants.values()
    assert before.pass_rate.value is None
    assert judged.worth(judged.rows(30, 30)).threshold == pytest.approx(0.85)
    [after] = shiphold.report("run").variants.values()
    assert after.pass_rate.value == 0.5


def test_secrets_and_identifiers_reach_no_committed_file(judged, monkeypatch):
    monkeypatch.setenv("HOUSE_WORD", "swordfish")
    judged.write_suite(secrets_env=["HOUSE_WORD"])
    text = "good, swordfish, write to a@example.com"
    judged.calibrate(
        [{"input": text, "output": text, "label": 1, "note": text}], by="a@example.com"
    )
    written = (judged.trust / "judge-labels.jsonl").read_text()
    assert "swordfish" not in written
    assert "example.com" not in written
    (judged.trust / "private/redaction.key").unlink()
    assert judged.worth([{"input": text, "output": text, "label": 1}], by="b").labels == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"label": "fine"}, "must be pass or fail"),
        ({"label": "fail"}, "the other label above"),
        ({"output": " "}, "`output`, which is empty. Each row needs: input, output"),
        ({"judge": "fien"}, "Did you mean `fine`"),
        ({"output": "[" * 500 + "]" * 500}, "(nested|deep)"),
        ({"output": "[" * 5000, "label": "x"}, "must be pass or fail"),
        ({"score": 7}, "from 0 to 1"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_nothing_is_stored(judged, row, message):
    [good] = judged.rows(1, 0)
    with pytest.raises(InputError, match=f"labels.csv:3: .*{message}"):
        judged.calibrate([good, good | row])
    assert not judged.trust.exists()


def test_yes_is_refused_as_a_label_where_no_passes(judged):
    judged.write_suite(judge={"passes": "no"})
    with pytest.raises(InputError, match="could mean either"):
        judged.calibrate([{"input": "q", "output": "good", "label": "Yes"}])


def test_a_choice_may_be_the_label_and_scores_give_the_mean_error(judged):
    judged.write_suite(judge={"choices": {"yes": "", "no": "", "Partly": ""}, "passes": "yes"})
    worth = judged.worth([{"input": "q", "output": "good", "label": "partly", "score": 0.25}])
    assert (worth.confusion.fail_pass, worth.mae) == (1, 0.75)


def test_with_several_judges_a_file_must_say_whose_labels_it_has(judged):
    checks = [{"judge": {"id": name, "question": f"{name}?"}} for name in ("kind", "brief")]
    judged.write_suite(checks=checks)
    with pytest.raises(InputError, match="Add a `judge` column"):
        judged.calibrate(judged.rows(1, 1))
    found = calibrate(judged.suite, ["brief"], judged.save(judged.rows(1, 1)))
    assert {name: worth.labels for name, worth in found.judges.items()} == {"judge:brief": 2}


def test_changed_labels_hold_a_run_until_the_judge_is_calibrated_again(judged):
    judged.write_suite(cases=[{"id": "one", "input": "good", "expect": "good"}])
    judged.calibrate(judged.rows(45, 20))
    file = judged.trust / "judge-labels.jsonl"
    first, *rest = file.read_text().splitlines()
    file.write_text("\r\n".join([*reversed(rest), first]))
    assert shiphold.run(judged.path, out="run").exit_status() == 0
    for lines in ([], rest, [*rest, first.replace('"passed":true', '"passed":false')]):
        file.write_text("\n".join(lines))
        assert statuses(judged.suite)["fine"].calibration.shortfalls == (STALE,)
        assert shiphold.report("run").reasons[0].code == "calibration_stale"
    judged.calibrate()
    assert shiphold.report("run").exit_status() == 0
    file.write_text("")
    judged.calibrate()
    assert shiphold.report("run").exit_status() == 0


def test_a_run_keeps_its_calibration_when_the_backend_is_down_or_changes_model(judged, monkeypatch):
    judged.write_suite("moody")
    judged.calibrate(judged.rows(45, 15))
    shiphold.run(judged.path, out="run")
    shutil.rmtree(".shiphold")
    monkeypatch.setenv("JUDGE_MODEL", "")
    assert judged.calibrate().exit_status() == 4
    assert [each.shortfalls for each in stored(judged)] == [()]
    monkeypatch.setenv("JUDGE_MODEL", "second")
    assert judged.worth().models == ("second",)
    assert shiphold.report("run").judges["fine"].calibration.models == ("first",)


@pytest.mark.parametrize(("good", "bad", "counts"), [(2, 0, True), (45, 15, False), (8, 8, False)])
def test_a_judge_that_is_shown_to_fail_is_not_counted_provisionally(judged, good, bad, counts):
    judged.write_suite("lenient", gate={"uncalibrated_judges": "count"})
    judged.calibrate(judged.rows(good, bad))
    card = shiphold.run(judged.path)
    assert (card.judges["fine"].counted, card.exit_status()) == (counts, 0 if counts else 4)
