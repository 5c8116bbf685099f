import json
import math
import random
import zipfile
from collections import Counter

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.importers.logs.log import outcome_of_error
from shiphold.importers.results import read_results
from tests.importers.damage import damaging
from tests.in_process import project as project

STAMP = "2027-01-02T03-04-05.678901"


@pytest.fixture
def write(tmp_path):
    def write(name, *values):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text("\n".join(map(json.dumps, values)))
        return path

    return write


def attempts(path, *passing):
    return list(read_results(path, passing=passing).attempts)


def endings(path, *passing):
    return [a.passed if a.outcome == "ok" else a.outcome for a in attempts(path, *passing)]


def codes(card):
    return {reason.code for reason in card.reasons}


def sample(id, epoch=1, scores=None, **more):
    marks = {"match": "C"} if scores is None else scores
    scored = {name: {"value": mark} for name, mark in marks.items()}
    return {"id": id, "epoch": epoch, "input": f"q{id}", "target": "a", "scores": scored} | more


def inspect_log(samples, status="success", **spec):
    about = {"task": "task", "model": "model", "dataset": {}, "config": {}} | spec
    return {"version": 2, "status": status, "eval": about, "samples": samples}


def many(**more):
    """Enough passes for a ship."""
    return [sample(id, epoch, **more) for id in range(50) for epoch in range(1, 5)]


def result(test, column=0, success=True, provider="p", label="", **more):
    return {
        "promptIdx": column,
        "testIdx": 0,
        "success": success,
        "provider": {"id": provider},
        "prompt": {"label": label},
        "testCase": test,
        "response": {"output": "x"},
        "gradingResult": {"pass": success, "componentResults": [{"pass": success}]},
    } | more


def promptfoo_log(*results):
    return {"evalId": "e", "results": {"version": 3, "results": results}}


def report_case(name, assertions, scores=(), **more):
    def named(values):
        return {key: {"value": value} for key, value in dict(values).items()}

    return {
        "name": name,
        "inputs": 1,
        "assertions": named(assertions),
        "scores": named(scores),
    } | more


def document(id, filter="none", **metrics):
    shared = {"doc": {"q": id}, "target": "a", "filtered_resps": ["x"], "metrics": list(metrics)}
    return {"doc_id": id, "filter": filter, **shared, **metrics}


@pytest.mark.parametrize(
    ("name", "cases", "counts"),
    [
        ("inspect_arc_sonnet.json", 5, {True: 5}),
        ("inspect_arc_qwen.json", 3, {True: 1, False: 2}),
        ("inspect_epochs.eval", 2, {True: 3, False: 1}),
        ("inspect_zstd_with_errors.eval", 4, {True: 6, False: 3, "rate_limited": 3}),
        ("promptfoo_repeats_with_errors.json", 4, {True: 15, False: 6, "rate_limited": 3}),
        ("pydantic_evals_with_errors.json", 4, {True: 6, False: 3, "rate_limited": 3}),
        ("lmeval_samples_math.jsonl", 10, {False: 10}),
        ("lmeval_results_math.json", 10, {False: 10}),
    ],
)
def test_real_logs_give_their_own_counts(shared_data, name, cases, counts):
    path = shared_data / "exports" / name
    assert Counter(endings(path)) == counts
    assert {variant.cases for variant in shiphold.report(path).variants.values()} == {cases}


def test_the_providers_of_a_promptfoo_file_are_compared(shared_data):
    card = shiphold.compare(shared_data / "exports" / "promptfoo_repeats_with_errors.json")
    assert (card.exit_status(), card.comparisons[0].baseline) == (4, "main")
    assert card.variants["main"].pass_rate.value == 0.75
    assert card.variants["throttled"].outcomes == {"ok": 9, "rate_limited": 3}


def test_the_score_option_reaches_the_verdict_and_the_page(project, write):
    before = write("a.json", inspect_log(many(scores={"f1": 0.9})))
    after = write("b.json", inspect_log(many(scores={"f1": 0.7})))
    ran = project.shiphold("compare", before, after, "--score", "f1>=0.8", "--html", "r.html")
    assert ran.status == 3, ran.stderr
    assert (project.folder / "r.html").is_file()


def test_two_logs_of_one_model_are_two_variants(write):
    card = shiphold.compare(*(write(name, inspect_log(many())) for name in ("a.json", "b.json")))
    assert (card.verdict, list(card.variants)) == ("ship", ["model (baseline)", "model"])


@pytest.mark.parametrize(
    ("log", "code"),
    [
        (inspect_log(many(), "cancelled"), "log_incomplete"),
        (
            inspect_log(many(), dataset={"sample_ids": [*range(50)]}, config={"epochs": 5}),
            "log_incomplete",
        ),
        (inspect_log(many()[4:]), "cases_missing"),
        (inspect_log([*many()[4:], sample(0, input="new")]), "cases_rewritten"),
        (inspect_log([*many()[4:], sample(0, target="new")]), "cases_rewritten"),
        (inspect_log([*many(), sample(0, 5, {})]), "check_errors"),
        (
            inspect_log([*many(), sample(0, 5, events=[{"event": "model", "cache": "read"}])]),
            "cached_replies",
        ),
        (inspect_log(many(scores={"match": "C", "safe": 0})), "scores_unused"),
    ],
)
def test_a_doubtful_log_never_ships(write, log, code):
    card = shiphold.compare(write("a.json", inspect_log(many())), write("b.json", log))
    assert (card.verdict, card.hold) == ("hold", "unmeasured")
    assert code in codes(card)


@pytest.mark.parametrize(
    "log",
    [
        inspect_log(many(scores={"includes": "C"})),
        inspect_log(many(), scorers=[{"name": "match", "options": {"location": "any"}}]),
        inspect_log([each | {"input": f"q{49 - each['id']}"} for each in many()]),
    ],
)
def test_another_scorer_or_shuffled_positions_are_refused(write, log):
    with pytest.raises(InputError, match="same ids and scorers"):
        shiphold.compare(write("a.json", inspect_log(many())), write("b.json", log))


def test_a_case_that_always_crashes_is_a_regression_and_not_a_rewrite(write):
    crashes = [each | {"scores": {}, "error": {"message": "KeyError()"}} for each in many()[:40]]
    after = write("b.json", inspect_log([*crashes, *many()[40:]]))
    card = shiphold.compare(write("a.json", inspect_log(many())), after)
    assert card.verdict == "block"
    assert "cases_rewritten" not in codes(card)


def test_message_ids_and_shuffled_choices_do_not_rewrite_a_case(write):
    def info(message, choices, target):
        given = [{"id": message, "role": "user", "content": "q\ud83d"}]
        log = inspect_log([sample(1, input=given, choices=choices, target=target)])
        return read_results(write("a.json", log)).cases["1"]

    assert info("x", ["yes", "no"], "A") == info("y", ["no", "yes"], "B")
    assert info("x", ["yes", "no"], "A") != info("x", ["yes", "no"], "B")


SCORER = {"event": "span_begin", "type": "scorer"}


@pytest.mark.parametrize(
    ("more", "ending"),
    [
        ({"scores": {"match": "P"}}, False),
        ({"scores": {"match": "N"}}, False),
        ({"scores": {"match": "C", "other": "I"}}, False),
        ({"scores": {"match": "C", "other": math.nan}}, None),
        ({"scores": {"match": {"a": "C", "b": "I"}}}, False),
        ({"scores": {"match": True}}, True),
        ({"scores": {"match": "no"}}, False),
        ({"scores": {"match": "maybe"}}, None),
        ({"scores": {}}, None),
        ({"scores": {}, "score": {"value": "I"}}, False),
        ({"limit": {"type": "message"}}, True),
        ({"limit": {"type": "token"}, "scores": {"match": "I"}}, "budget_exceeded"),
        ({"limit": {"type": "time"}, "scores": {"match": "I"}}, "timeout"),
        ({"limit": {"type": "operator"}}, "harness_error"),
        ({"invalidation": {"author": "a"}}, "harness_error"),
        ({"error": {"message": "KeyError()"}, "events": [SCORER]}, "crashed"),
        ({"error": {"message": "KeyError()"}, "events": [SCORER, SCORER]}, None),
        ({"error": {"message": "CancelledError()"}, "events": [SCORER, SCORER]}, "harness_error"),
    ],
)
def test_how_an_inspect_sample_ends(write, more, ending):
    assert endings(write("a.json", inspect_log([sample(1, **more)]))) == [ending]


def test_a_grader_that_failed_is_no_wrong_answer(write):
    broken = sample(1) | {"scores": {"match": {"value": "I", "reason": "grader_failed"}}}
    assert endings(write("a.json", inspect_log([broken]))) == [None]


def test_inspect_usage_is_the_agents_alone_in_disjoint_buckets(write):
    used = {"input_tokens": 10, "output_tokens": 5, "total_cost": 0.25}
    used |= {"input_tokens_cache_read": 100, "input_tokens_cache_write": 20}
    call = {"event": "model", "output": {"usage": used}}
    judged = sample(1, events=[call, SCORER, call], model_usage={"model": used, "judge": used})
    log = inspect_log([judged, sample(2, model_usage={"model": used}), sample(3)])
    assert [
        (a.tokens_input, a.tokens_cached, a.tokens_output, a.cost_usd)
        for a in attempts(write("a.json", log))
    ] == [(30, 100, 5, 0.25), (30, 100, 5, 0.25), (None, None, None, None)]


def archive(path, *members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        for name, value in members:
            file.writestr(name, value if isinstance(value, str) else json.dumps(value))
    return path


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_archive_that_never_ended_keeps_the_last_record_of_each_sample(tmp_path):
    start = "_journal/start.json", {"eval": inspect_log([])["eval"]}
    records = [("samples/1_epoch_1.json", sample(1, scores={"match": mark})) for mark in "IC"]
    path = archive(tmp_path / "a.eval", start, *records)
    assert endings(path) == [True]
    assert "has the status `started`" in read_results(path).caveats[0].message


def test_damaged_and_oversized_archives_are_refused(tmp_path):
    path = archive(tmp_path / "a.eval", ("samples/1.json", sample(1)))
    data = path.read_bytes()
    size = data.index(b"PK\x01\x02") + 24
    for damaged, message in [
        (data[:-30], "cannot be read"),
        (data[:size] + (2**31).to_bytes(4, "little") + data[size + 4 :], "over 128 MiB"),
        (data[:size] + (10).to_bytes(4, "little") + data[size + 4 :], "cannot be read"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=message):
            read_results(path)


def test_an_archive_that_claims_to_unpack_a_thousandfold_is_refused(tmp_path):
    path = archive(tmp_path / "a.eval", *((f"samples/{n}.json", "{}") for n in range(2)))
    head, *entries = path.read_bytes().split(b"PK\x01\x02")
    grown = [entry[:20] + (2**27).to_bytes(4, "little") + entry[24:] for entry in entries]
    path.write_bytes(b"PK\x01\x02".join([head, *grown]))
    with pytest.raises(InputError, match="1,000 times its size"):
        read_results(path)


def test_samples_in_chunks_and_an_old_promptfoo_file_are_refused_with_the_fix(tmp_path, write):
    with pytest.raises(InputError, match="in chunks"):
        read_results(archive(tmp_path / "a.eval", ("samples/1_epoch_1/sample.json", sample(1))))
    with pytest.raises(InputError, match="a current promptfoo"):
        read_results(write("a.json", promptfoo_log({"success": True, "vars": {}})))


def test_a_damaged_log_is_read_or_refused_and_never_crashes(shared_data, write):
    names = ["inspect_arc_qwen", "promptfoo_repeats_with_errors", "pydantic_evals_with_errors"]
    logs = [json.loads((shared_data / f"exports/{name}.json").read_text()) for name in names]
    logs[0]["samples"][1:], logs[1]["results"]["results"][2:], logs[2]["cases"][2:] = [], [], []
    files = [*(("a.json", log) for log in logs), ("samples.jsonl", document(0, acc=1))]
    refused = 0
    for name, log in files:
        for _ in damaging(log, times=60):
            try:
                attempts(write(name, log))
            except InputError:
                refused += 1
    assert 0 < refused < 120


def test_a_damaged_archive_is_read_or_refused_and_never_crashes(shared_data, tmp_path):
    whole = (shared_data / "exports/inspect_zstd_with_errors.eval").read_bytes()
    chance, path, refused = random.Random(0), tmp_path / "a.eval", 0
    for _ in range(40):
        at = len(whole) - 1 - int(len(whole) * chance.random() ** 3)  # The index is at the end.
        path.write_bytes(whole[:at] + chance.randbytes(1) + whole[at + 1 :])
        try:
            attempts(path)
        except InputError:
            refused += 1
    assert 0 < refused < 40


def test_a_log_without_samples_or_with_a_bad_one_says_why(write):
    with pytest.raises(InputError, match="--no-log-samples"):
        read_results(write("a.json", inspect_log([])))
    with pytest.raises(InputError, match=r"a\.json:1: .*epoch"):
        read_results(write("a.json", inspect_log([sample(1, "one")])))


def test_numbers_need_a_rule_unless_there_is_one_and_it_is_0_or_1(write):
    marks = [{"f1": 0.9, "toxic": 0}, {"f1": 0.8, "toxic": 1}, {"f1": 0.1, "toxic": 0}, {"f1": 1}]
    path = write("a.json", inspect_log([sample(id, scores=m) for id, m in enumerate(marks)]))
    assert endings(path, "f1>=0.8") == [True, True, False, True]
    assert endings(path, "f1 > .5", "toxic<=0") == [True, False, False, None]
    for passing, message in [
        ((), "has the scores `f1`, `toxic`"),
        (("f1",), "`f1` is 0.9 on the case `0`"),
        (("toxik",), "Did you mean `toxic`"),
        (("f1>=high",), "--score takes"),
    ]:
        with pytest.raises(InputError, match=message):
            endings(path, *passing)


def test_a_cut_off_can_let_partial_credit_pass(write):
    path = write("a.json", inspect_log([sample(1, scores={"match": "P"})]))
    assert endings(path, "match>=0.5") == [True]


def test_the_score_option_is_refused_where_it_would_be_ignored(write):
    path = write("a.jsonl", {"case": "a", "passed": True, "filtered_resps": []})
    assert endings(path) == [True]
    with pytest.raises(InputError, match="--score is for a log"):
        endings(path, "passed")


def test_a_folder_holds_one_log_for_each_task_and_model(write):
    for task, model in [("maths", "main"), ("maths", "new"), ("code", "main"), ("code", "new")]:
        path = write(f"logs/{task}-{model}.json", inspect_log(many(), task=task, model=model))
    write("logs/index.json", {"logs": []})
    card = shiphold.compare(path.parent)
    assert (card.verdict, card.variants["new"].cases) == ("ship", 100)
    assert list(card.variants["new"].categories) == ["code", "maths"]
    write("logs/again.json", inspect_log(many(), task="code", model="new"))
    with pytest.raises(InputError, match="both ran `new` on the same task"):
        shiphold.compare(path.parent)


@pytest.mark.parametrize(
    ("labels", "names"),
    [(("short", "kind"), ["p short", "p kind"]), (("{{q}}", "Say\nit"), ["p #1", "p #2"])],
)
def test_promptfoo_prompts_of_one_provider_stay_apart(write, labels, names):
    rows = [result({"vars": {"q": 1}}, at, label=label) for at, label in enumerate(labels)]
    log = promptfoo_log(result({"vars": {"q": 1}}, 2, provider="other"), *rows)
    assert [a.variant for a in attempts(write("a.json", log))] == [*names, "other"]


def test_promptfoo_cases_are_told_apart_by_content_and_never_by_position(write):
    tests = [
        {"vars": {"q": q}, "description": said} for q, said in enumerate(["", "", "x", "x", "y"])
    ]
    forward = read_results(write("a.json", promptfoo_log(*map(result, tests)))).cases
    backward = read_results(write("b.jsonl", *map(result, reversed(tests)))).cases
    assert forward == backward
    assert len(forward) == 5
    assert "y" in forward


def test_promptfoo_repeats_of_a_cached_reply_count_once(write):
    cached = {"output": "x", "cached": True}
    rows = [result({"vars": {}}, response=cached, latencyMs=1, cost=1) for _ in range(5)]
    results = read_results(write("a.json", promptfoo_log(*rows)))
    assert [(a.passed, a.latency_ms, a.cost_usd) for a in results.attempts] == [(True, None, None)]
    assert [(caveat.code, caveat.holds) for caveat in results.caveats] == [("cached_replies", True)]


def graded(*parts):
    return {"success": False, "gradingResult": {"pass": False, "componentResults": parts}}


BROKE = {"pass": False, "metadata": {"graderError": True}}
ERRED = {"success": False, "failureReason": 2, "gradingResult": None}


@pytest.mark.parametrize(
    ("more", "ending"),
    [
        ({"gradingResult": {"pass": True, "reason": "No assertions"}}, None),
        (graded(BROKE, {"pass": True}), None),
        (graded({"pass": False, "componentResults": [BROKE]}), None),
        (graded(BROKE, {"pass": False}), False),
        (ERRED | {"error": "TypeError in an assertion"}, None),
        (ERRED | {"error": "No output", "response": {}}, "no_output"),
        (ERRED | {"error": "Evaluation timed out after 5ms", "response": None}, "timeout"),
        (ERRED | {"error": "boom", "response": {"error": "boom", "output": "x"}}, "crashed"),
    ],
)
def test_how_a_promptfoo_result_ends(write, more, ending):
    assert endings(write("a.json", promptfoo_log(result({}, **more)))) == [ending]


def test_a_run_that_promptfoo_abandoned_never_ships(write):
    tests = [{"description": str(n)} for n in range(50) for _ in range(4)]
    rows = [
        result(test, column, provider=name) for test in tests for column, name in enumerate("ab")
    ]
    assert shiphold.compare(write("a.json", promptfoo_log(*rows)), baseline="a").verdict == "ship"
    refusal = {"error": "API error: 403", "metadata": {"http": {"status": 403}}}
    last = result(tests[0], provider="a", **ERRED, error=refusal["error"], response=refusal)
    card = shiphold.compare(write("b.json", promptfoo_log(*rows, last)), baseline="a")
    assert (card.verdict, "log_incomplete" in codes(card)) == ("hold", True)


@pytest.mark.parametrize(("passes", "verdict"), [(True, "hold"), (False, "block")])
def test_promptfoo_lines_may_be_cut_short_so_they_can_block_and_never_ship(write, passes, verdict):
    tests = [{"description": str(n)} for n in range(50) for _ in range(4)]
    old = [result(test, provider="a") for test in tests]
    new = [result(test, 1, passes, provider="b") for test in tests]
    together = shiphold.compare(write("both.jsonl", *old, *new), baseline="a")
    apart = shiphold.compare(write("a.json", promptfoo_log(*old)), write("b.jsonl", *new))
    for card in (together, apart):
        reason = next(each for each in card.reasons if each.code == "log_incomplete")
        assert (card.verdict, "--output results.json" in reason.next) == (verdict, True)


def test_the_0_of_a_promptfoo_grader_that_broke_is_no_score(write):
    log = promptfoo_log(result({}, score=1), result({}, score=0, **graded(BROKE)))
    assert endings(write("a.json", log), "score>=0.5") == [True, None]


def test_lm_eval_may_not_know_the_name_of_its_model(write):
    write(f"samples_t_{STAMP}.jsonl", document(0, acc=1))
    assert endings(write(f"results_{STAMP}.json", {"n-shot": {}, "model_name": None})) == [True]


def test_cached_tokens_are_counted_once_and_a_cost_of_0_is_unknown(write):
    tokens = {"prompt": 100, "completion": 5, "completionDetails": {"cacheReadInputTokens": 80}}
    row = result({}, response={"output": "x", "tokenUsage": tokens}, cost=0)
    metrics = {"input_tokens": 100, "cache_read_tokens": 80, "output_tokens": 5}
    report = {"cases": [report_case("a", {"ok": True}, metrics=metrics)]}
    metrics = {"input_tokens": 100, "cache_read.input_tokens": 80, "output_tokens": 5}
    newer = {"cases": [report_case("a", {"ok": True}, metrics=metrics)]}
    for log in (promptfoo_log(row), report, newer):
        (a,) = attempts(write("a.json", log))
        assert (a.tokens_input, a.tokens_cached, a.tokens_output, a.cost_usd) == (20, 80, 5, None)


def test_pydantic_evaluator_errors_are_not_task_errors(write):
    raised = {"evaluator_failures": [{"name": "Judge"}]}
    cases = [
        report_case("own check", {"Other": True}, {"near": 0.2}),
        report_case("erred", {"Equals": True}, **raised),
        report_case("failed too", {"Equals": False}, **raised),
        report_case("unchecked", {}),
    ]
    failures = [{"name": "crash", "inputs": 1, "error_message": "KeyError: 'x'"}]
    path = write("a.json", {"name": "task", "cases": cases, "failures": failures})
    assert endings(path) == [True, None, False, None, "crashed"]
    assert [(c.code, c.holds) for c in read_results(path).caveats] == [("scores_unused", False)]


def test_lm_eval_filters_are_scores_of_one_trial(write):
    lines = [
        document(id, name, exact_match=hit) for name, hit in (("a", 0), ("b", 1)) for id in (0, 1)
    ]
    path = write("samples.jsonl", *lines)
    assert endings(path, "exact_match,b") == [True, True]
    with pytest.raises(InputError, match="`exact_match,a`, `exact_match,b`"):
        endings(path)
    with pytest.raises(InputError, match=":5: document 0 is here twice"):
        endings(write("samples.jsonl", *lines, *lines))


def test_the_target_of_an_older_lm_eval_is_no_score(write):
    line = document(0, acc=1.0) | {"target": 2, "metrics": None}
    assert endings(write("samples.jsonl", line)) == [True]


def test_lm_eval_results_find_the_samples_of_their_own_run(write):
    sizes = {"easy": {"effective": 1}, "easy_too": {"effective": 2}}
    results = write(
        f"out/results_{STAMP}.json", {"n-shot": {}, "model_name": "m", "n-samples": sizes}
    )
    with pytest.raises(InputError, match="--log_samples"):
        read_results(results)
    for task in sizes:
        write(f"out/samples_{task}_{STAMP}.jsonl", document(0, acc=1.0, bleu=["a", "b"]))
    in_folder = attempts(results.parent)
    write("out/samples_easy_2026-01-01T00-00-00.jsonl", document(0, acc=0.0))
    assert attempts(results) == in_folder
    assert {(a.variant, a.case, a.passed) for a in in_folder} == {
        ("m", "easy/0", True),
        ("m", "easy_too/0", True),
    }
    assert "holds 1 of its 2 trials" in read_results(results).caveats[0].message


def test_a_metric_that_should_be_low_is_never_a_pass_at_1(write):
    write(f"samples_t_{STAMP}.jsonl", document(0, toxic=1))
    directions = {"t": {"toxic": False}}
    with pytest.raises(InputError, match="--score 'toxic<=0'"):
        read_results(write(f"results_{STAMP}.json", {"n-shot": {}, "higher_is_better": directions}))


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("RetryError(<Future at 0x1 state=finished raised RateLimitError>)", "rate_limited"),
        ("ModelHTTPError: status_code: 503, model_name: m", "provider_error"),
        ("API error: 401 Unauthorized", "auth_error"),
        ("Error code: 400 - the context is too long", "crashed"),
        ("KeyError('429')", "crashed"),
        ("API call error: Overloaded, status 529, type overloaded_error", "provider_error"),
        ("API call error: too long, status 400, type invalid_request_error", "crashed"),
        ("Error: HTTP call failed with status 503 Service Unavailable: ", "provider_error"),
        ("Error: Rate limited: 429 Too Many Requests after 5 attempts", "rate_limited"),
        ("Error: Request failed after 4 retries: TypeError: fetch failed", "provider_error"),
        ("ValueError: bad\n  except RateLimitError:", "crashed"),
        ("TimeoutError: ", "timeout"),
        ("UsageLimitExceeded: over the request_limit", "budget_exceeded"),
    ],
)
def test_only_a_plain_fault_of_the_provider_is_excused(message, outcome):
    assert outcome_of_error(message) == outcome
