import subprocess
from pathlib import Path

import pytest

from shiphold.errors import InputError
from shiphold.online.judges import Judging
from shiphold.online.shadow.grade import grade
from shiphold.online.shadow.replay import replay
from tests.in_process import project as project
from tests.online.shadow.pairs import TOOLS, blocks, calls, conversation, key_file, says, write

SUITE, EXPORTS = Path("suite.yaml"), [Path("talks.jsonl")]
USAGE = {"prompt_tokens": 100_000, "completion_tokens": 0}


def as_production(body):
    """The simulated model `old` does what production did, and `new` never calls a tool."""
    asked = next(each["content"] for each in body["messages"] if each["role"] == "user")
    own = conversation(int(asked.split()[-1]))[len(body["messages"])]
    message = own if body["model"] == "old" else says("No.")
    return [{"choices": [{"message": message}], "model": "gpt-4o", "usage": USAGE}]


@pytest.fixture
def suite(project, server):
    server.respond = as_production
    write(
        [{"id": f"t{n}", "messages": conversation(n), "tools": TOOLS} for n in range(6)], *EXPORTS
    )

    def rewrite(candidate=None, llm=None, **keys):
        variants = [
            {"name": "old", "model": "old"},
            {"name": "new", "model": "new", **(candidate or {})},
        ]
        agent = {"llm": {"url": server.url, **(llm or {})}}
        project.write(SUITE, {"agent": agent, "variants": variants, "max_attempts": 1, **keys})

    rewrite()
    return rewrite


def findings_of(result, **options):
    return grade([Path(result.file)], judging=Judging(), **options).experiments["new"]


def test_imported_talks_are_replayed_out_of_gits_sight_and_graded(project, suite, server):
    subprocess.run(["git", "init", "-q"], check=True)
    project.shiphold("import", *EXPORTS)
    ran = project.shiphold("shadow", "replay", SUITE)
    assert (ran.status, len(server.received)) == (0, 36)
    path = "suite.trust/private/shadow/new.jsonl"
    assert f"shiphold shadow grade {path}" in ran.stdout
    assert subprocess.run(["git", "check-ignore", "-q", path], check=False).returncode == 0
    row = project.lines(path)[0]
    assert row["format"] == "shiphold/pair@1"
    assert row.keys() >= {"id", "time", "experiment", "session_id", "protocol", "request"}
    assert [*row["candidate"]] == [
        "status",
        "latency_ms",
        "input_tokens",
        "output_tokens",
        "response",
        "error",
    ]
    fidelity = grade([Path(path)], judging=Judging()).experiments["new"].measures["fidelity"]
    assert (fidelity.baseline.value, fidelity.candidate.value, fidelity.baseline.steps) == (
        1,
        1 / 3,
        18,
    )


def test_a_key_is_refused_for_a_file_that_holds_plain_rows(suite):
    replay(SUITE, EXPORTS, sample=1)
    with pytest.raises(InputError, match=r"new.jsonl:1: this row is not encrypted"):
        replay(SUITE, EXPORTS, key_files=[key_file(bytes(32))])


def test_both_sides_see_the_real_prefix_and_either_may_go_first(suite, server):
    suite({"params": {"system": "Be kind."}}, concurrency=1)
    replay(SUITE, EXPORTS)
    assert {each.body["model"] for each in server.received[::2]} == {"old", "new"}
    for sent in (each.body for each in server.received[4:6]):
        system = "Be kind." if sent["model"] == "new" else "Be brief."
        contents = [system, "Refund order 0", None, "paid", None, "done"]
        assert [message["content"] for message in sent["messages"]] == contents


@pytest.mark.parametrize(
    ("cap", "pairs"), [({"max_agent_calls": 9}, 4), ({"max_cost_usd": 1.6}, 3)]
)
def test_a_cap_stops_it_between_pairs_and_a_rerun_pays_for_nothing_twice(suite, server, cap, pairs):
    suite(**cap)
    first = replay(SUITE, EXPORTS)
    assert (first.exit_status(), first.written, len(server.received)) == (4, pairs, 2 * pairs)
    with Path(first.file).open("a") as file:
        file.write('{"id":"cut sho')
    suite()
    second = replay(SUITE, EXPORTS)
    assert (second.exit_status(), second.earlier, len(server.received)) == (0, pairs, 36)
    assert findings_of(second).pairs == 18


def test_a_cost_cap_with_no_price_stops_after_one_pair(suite, server):
    suite(max_cost_usd=5)
    server.respond = lambda _: [{"choices": [{"message": says("Hi")}]}]
    result = replay(SUITE, EXPORTS)
    assert result.written == 1
    assert "cost is unknown" in result.stop


def test_a_rate_limit_is_waited_out_and_is_no_error(suite, server):
    suite(max_attempts=2)
    limited = [[{}, 429, {"Retry-After": "0.01"}]]
    server.respond = lambda body: limited.pop() if limited else as_production(body)
    result = replay(SUITE, EXPORTS, sample=1)
    assert (result.written, result.errored, result.agent_calls) == (3, 0, 7)


@pytest.mark.parametrize("status", [400, 401, 503])
def test_an_outage_writes_no_pair_and_shows_no_key(suite, server, monkeypatch, status):
    monkeypatch.setenv("MODELS", "sk-very-secret")
    suite(llm={"api_key_env": "MODELS"}, concurrency=1)
    server.respond = lambda _: [{"error": "sk-very-secret"}, status]
    result = replay(SUITE, EXPORTS)
    assert (result.exit_status(), result.written) == (4, 0)
    assert len(server.received) <= 10
    assert "[secret:MODELS]" in result.stop


def test_a_failure_of_some_steps_is_a_finding(suite, server, monkeypatch):
    monkeypatch.setenv("A_TOKEN", "sk-very-secret")
    suite(concurrency=1)

    def respond(body):
        fails = body["model"] == "new" and len(body["messages"]) == 6
        return [{"error": "sk-very-secret"}, 500] if fails else as_production(body)

    server.respond = respond
    result = replay(SUITE, EXPORTS)
    assert findings_of(result).measures["error_rate"].candidate.value == 1 / 3
    assert "very-secret" not in Path(result.file).read_text()


def test_a_candidate_on_another_wire_with_its_own_tools_is_read_as_such(suite, server):
    llm = {"url": server.url, "wire": "anthropic-messages", "tools": [{"name": "seek"}]}
    suite({"agent": {"llm": llm}})
    own = [{"content": blocks(calls("seek"))}]
    server.respond = lambda body: own if body["model"] == "new" else as_production(body)
    found = findings_of(replay(SUITE, EXPORTS, sample=1))
    assert (found.errored, found.measures["invalid_calls"].candidate.value) == (0, 0)


def test_encrypted_pairs_resume_and_grade(suite):
    keys = [key_file(bytes(32))]
    replay(SUITE, EXPORTS, sample=1, key_files=keys)
    result = replay(SUITE, EXPORTS, sample=2, key_files=keys)
    assert (result.earlier, findings_of(result, key_files=keys).pairs) == (3, 6)
    assert "Refund" not in Path(result.file).read_text()


def test_changed_variants_do_not_join_an_experiment(suite):
    replay(SUITE, EXPORTS, sample=1)
    suite({"model": "newer"})
    with pytest.raises(InputError, match="--experiment"):
        replay(SUITE, EXPORTS)


@pytest.mark.parametrize(
    "candidate", [{"agent": {"command": ["true"]}}, {"params": {"prompt": "Hi"}}]
)
def test_what_cannot_be_replayed_is_refused_before_any_call(suite, server, candidate):
    suite(candidate)
    with pytest.raises(InputError, match="replay"):
        replay(SUITE, EXPORTS)
    assert not server.received


def test_a_file_of_something_else_is_not_written_to(suite):
    Path("notes.txt").write_text("my notes")
    with pytest.raises(InputError, match=r"notes\.txt:1"):
        replay(SUITE, EXPORTS, out=Path("notes.txt"))
    assert Path("notes.txt").read_text() == "my notes"


def test_talks_whose_tools_are_not_defined_are_left_out(suite):
    write([{"messages": conversation(0)}], *EXPORTS)
    result = replay(SUITE, EXPORTS)
    assert (result.exit_status(), result.without_tools, result.agent_calls) == (4, 1, 0)
