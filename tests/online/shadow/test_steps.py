import json
import random
from collections import Counter

import pytest

from tests.online.shadow.pairs import (
    WIRES,
    calls,
    conversation,
    findings,
    graded,
    pairs_of,
    rows,
    says,
    side,
)


@pytest.fixture
def tau(shared_data):
    lines = (shared_data / "transcripts/taubench_airline_gpt4o.jsonl").read_text().splitlines()
    tools = json.loads((shared_data / "transcripts/taubench_airline_tools.json").read_text())
    return [json.loads(line)["messages"] for line in lines], tools


@pytest.mark.parametrize(("wire", "most"), [(WIRES[0], 200), (WIRES[1], 8), (WIRES[2], 8)])
def test_tau_bench_is_faithful_to_itself_and_planted_faults_are_counted(tau, wire, most):
    talks, tools = tau
    dice, planted = random.Random(1), Counter()

    def faulty(message, is_last):
        fault = dice.choices(["none", "stop", "unknown", "bare"], [75, 10, 10, 5])[0]
        if not message.get("tool_calls") or is_last:
            return message
        planted[fault] += 1
        faults = {
            "stop": says("Done."),
            "unknown": calls("nope"),
            "bare": calls("get_user_details"),
        }
        return faults.get(fault, message)

    def of(number, talk):
        last = [message for message in talk if message["role"] == "assistant"][-1]
        return pairs_of(number, talk, lambda own: faulty(own, own is last), wire, tools)

    found = findings(row for each in enumerate(talks[:most]) for row in of(*each))
    fidelity, invalid = found.measures["fidelity"], found.measures["invalid_calls"]
    stops, faults = found.measures["premature_stops"], planted.total() - planted["none"]
    assert (fidelity.baseline.value, invalid.baseline.value, stops.baseline.value) == (1, 0, 0)
    assert fidelity.baseline.steps == found.pairs - most
    assert fidelity.candidate.value == pytest.approx(1 - faults / (found.pairs - most))
    assert invalid.candidate.value == (planted["unknown"] + planted["bare"]) / found.pairs
    assert stops.candidate.value == planted["stop"] / planted.total()
    assert found.change == "worse" or most < 200


@pytest.mark.parametrize("wire", WIRES)
def test_what_production_did_is_found_in_any_order_and_across_a_gap(wire):
    lines = [row for row in rows(5, wire=wire) if row["id"] != "0-4"]
    random.Random(0).shuffle(lines)
    fidelity = findings(lines).measures["fidelity"].candidate
    assert (fidelity.value, fidelity.steps) == (1, 9)


def test_another_thread_of_the_session_is_not_taken_for_the_next_step():
    first, other = next(pairs_of(0, conversation(1))), list(pairs_of(0, conversation(2)))[1]
    assert findings([first, other]).measures["fidelity"].baseline.steps == 0


def test_arguments_are_compared_as_values_and_apart_from_tools():
    lines = rows(2)
    lines[0]["candidate"] = side(calls("find", order=0.0))
    lines[1]["candidate"] = side(calls("refund", order=7))
    lines[3]["candidate"] = side(calls("refund", order=1))
    found = findings(lines)
    assert (found.tool_agreement.value, found.argument_agreement.value) == (5 / 6, 2 / 3)
    assert found.measures["fidelity"].candidate.value == 2 / 4
    assert found.measures["tool_fidelity"].candidate.value == 3 / 4
    assert [each.value for each in found.divergence.values()] == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    "arguments", ['{"order": ', '{"order": "one"}', "[1]", "", json.dumps('{"order": 1}')]
)
def test_a_call_that_could_not_run_is_invalid_and_no_error(arguments):
    line = rows(1)[0]
    line["candidate"] = side(calls("find"))
    call = line["candidate"]["response"]["choices"][0]["message"]["tool_calls"][0]
    call["function"]["arguments"] = arguments
    found = findings([line])
    assert (found.measures["invalid_calls"].candidate.value, found.errored) == (1, 0)


@pytest.mark.parametrize(
    "tools", [[], [{"function": {"name": "find", "parameters": {"$ref": "#/nowhere"}}}]]
)
def test_missing_or_broken_definitions_blame_no_call(tools):
    line = rows(1, tools=tools)[0]
    assert findings([line]).measures["invalid_calls"].candidate.value == (0 if tools else None)


def test_failed_sides_count_in_errors_latency_and_tokens_only():
    lines = rows(20)
    for line in lines[::3]:
        line["candidate"] = {"status": 529, "latency_ms": 400, "output_tokens": 1}
    found = findings(lines)
    values = {name: each.candidate.value for name, each in found.measures.items()}
    assert (values["error_rate"], values["latency_ms"], values["output_tokens"]) == (1 / 3, 200, 7)
    assert (values["fidelity"], found.measures["fidelity"].baseline.steps) == (1, 20)
    assert (found.change, found.because) == ("worse", ["error_rate"])


def test_a_candidate_that_says_nothing_where_production_spoke_is_worse():
    found = findings(rows(20, candidate=lambda own: says(" ") if own["content"] else own))
    assert (found.change, found.because) == ("worse", ["empty_replies"])


def test_equal_sides_are_indistinguishable_with_no_interval_of_zero_width():
    found = findings(rows(8))
    fidelity, latency = (found.measures[name].difference for name in ("fidelity", "latency_ms"))
    assert found.change == "indistinguishable"
    assert fidelity.low < 0 < fidelity.high
    assert (latency.value, latency.low) == (0, None)


def test_a_fault_in_a_quarter_of_the_steps_is_worse_though_one_session_is_long():
    long = [
        row | {"session_id": "long"} if int(row["id"].split("-")[0]) > 29 else row
        for row in rows(50)
    ]
    for row in long[:75:3]:
        row["candidate"] = side(says("Done."))
    found = findings(long)
    assert found.measures["premature_stops"].difference.low < 0
    assert (found.change, "premature_stops" in found.because) == ("worse", True)


def test_a_gain_is_not_called_better_beside_a_doubtful_loss():
    lines = rows(30)
    for row in lines[::3]:
        row["baseline"] = side(says("No."))
    assert findings(lines).change == "better"
    for row in lines[2:18:3]:
        row["candidate"] = side(says(""))
    assert findings(lines).change == "indistinguishable"


def test_a_candidate_that_keeps_to_production_where_the_baseline_stops_is_better():
    lines = rows(10, candidate=lambda _: says("No."))
    swapped = [row | {"baseline": row["candidate"], "candidate": row["baseline"]} for row in lines]
    assert (findings(lines).change, findings(swapped).change) == ("worse", "better")


@pytest.mark.parametrize(
    "lines",
    [[], [row | {"protocol": "anthropic"} for row in rows()]],
    ids=["empty", "another wire"],
)
def test_with_nothing_to_read_it_is_unmeasured(lines):
    assert graded(lines).exit_status() == 4
