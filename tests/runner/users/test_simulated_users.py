import csv
import json
import time

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.llm import pace
from shiphold.overview.status import status_of
from tests.in_process import project as project
from tests.judges import bench
from tests.runner import scratch
from tests.runner.scratch import PAIR, codes, notes, only, write_suite

USER = {"persona": "A hurried dentist", "goal": "Get the Tuesday slot", "max_turns": 4}
CASE = {"id": "move", "input": "Hello", "user": USER, "expect": "Booked Tuesday"}
CLERK = """
    import msgspec

    def answer(text):
        note(msgspec.to_builtins(current_trial()))
        said = f"Booked {text}" if text == "Tuesday" else "Which day?"
        return Reply(said, usage={"cost_usd": 0.001}, tool_calls=[{"name": "open_diary"}])
"""
PRICE = {"input": 10, "output": 10}
"""A cent for each call."""


def move(message="", **more):
    return json.dumps({"done": not message, "message": message, **more})


def talk_in(body):
    return json.loads(body["messages"][-1]["content"].partition("\n")[0])


def patient(body):
    return [bench.chat(move("" if "Booked" in talk_in(body)[-1]["assistant"] else "Tuesday"))]


@pytest.fixture
def model(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(pace, "FIRST_BACKOFF", 0.001)
    with bench.serving() as server:
        server.respond = patient
        yield server


def write(project, model, source=CLERK, names=("plain",), simulator=None, **settings):
    simulators = [model.backend(name=name, **simulator or {}) for name in names]
    return write_suite(project, source, **{"cases": [CASE], "simulators": simulators} | settings)


def test_the_simulator_talks_until_it_is_done_and_neither_side_sees_the_others_notes(
    project, model
):
    write(project, model, simulator={"price": PRICE, "validity": 0.8})
    card = scratch.run(project)
    assert only(card).pass_rate.value == 1
    assert [(seen["input"], len(seen["history"])) for seen in notes(project)] == [
        ("Hello", 0),
        ("Tuesday", 1),
    ]
    assert not {"dentist", "slot"} & set(str(notes(project)).replace("'", " ").split())
    first = json.dumps(model.received[0].body)
    assert all(words in first for words in (USER["persona"], USER["goal"], "Which day?"))
    assert "Booked" not in first
    assert "open_diary" not in first
    assert (card.spend.agents, card.spend.simulators) == pytest.approx((0.002, 0.02))
    assert (card.conditions.simulator.name, card.validity.simulator) == ("plain", 0.8)


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        ("anthropic-messages", {"content": [{"type": "text", "text": move("Tuesday")}]}),
        (
            "openai-responses",
            {
                "output": [
                    {
                        "type": "message",
                        "content": [{"type": "output_text", "text": move("Tuesday")}],
                    }
                ]
            },
        ),
    ],
)
def test_the_turn_limit_ends_a_conversation_on_any_wire(project, model, wire, body):
    model.respond = lambda _: [body]
    write(project, model, simulator={"wire": wire}, cases=[CASE | {"followups": ["Monday"]}])
    assert only(scratch.run(project)).pass_rate.value == 1
    assert [seen["input"] for seen in notes(project)] == ["Hello", "Monday", "Tuesday", "Tuesday"]
    assert len(model.received) == 2


def test_its_time_is_not_the_agents(project, model):
    model.before_answering = lambda: time.sleep(0.2)
    model.respond = lambda _: [bench.chat(move("Tuesday"))]
    write(project, model, timeout=0.55)
    assert only(scratch.run(project)).outcomes == {"ok": 1}


@pytest.mark.parametrize(
    "answer",
    [
        [bench.chat("DONE")],
        [bench.chat('{"done": "yes"}')],
        [bench.chat('{"done": false, "message": " "}')],
        [bench.chat(f"Sure! {move()}")],
        [{"error": "down"}, 500],
        [{"error": "too long: context_length_exceeded"}, 400],
    ],
)
def test_a_broken_simulator_is_unmeasured_and_the_trial_is_retried(project, model, answer):
    model.respond = lambda _: answer
    write(project, model, max_attempts=2)
    card = scratch.run(project)
    assert [line["outcome"] for line in scratch.attempts(project)] == ["harness_error"] * 2
    assert card.exit_status() == 4


@pytest.mark.parametrize("failures", [2, 3])
def test_a_hiccup_does_not_cost_the_conversation(project, model, failures):
    model.respond = lambda body: [{}, 503] if len(model.received) <= failures else patient(body)
    write(project, model)
    assert only(scratch.run(project)).pass_rate.value == 1
    assert len(notes(project)) == 2


def test_an_agent_that_breaks_the_simulator_gets_no_second_chance(project, model):
    model.respond = lambda body: [{}, 400] if "poison" in str(body) else patient(body)
    write(project, model, "def answer(text): return 'poison'")
    scratch.run(project)
    assert [line["outcome"] for line in scratch.attempts(project)] == ["unparseable"]


def test_secrets_do_not_reach_the_simulator(project, model, monkeypatch):
    monkeypatch.setenv("DIARY_TOKEN", "a-long-secret")
    write(project, model, "def answer(text): return os.environ['DIARY_TOKEN']")
    scratch.run(project)
    assert talk_in(model.last.body)[0]["assistant"] == "[secret:DIARY_TOKEN]"


def test_its_spend_counts_toward_the_cap(project, model):
    write(project, model, simulator={"price": PRICE}, repeats=20, max_cost_usd=0.1)
    card = scratch.run(project)
    assert ("max_cost_usd" in codes(card), card.agent_calls) == (True, 4)


def test_an_unknown_price_under_a_cap_stops_the_run(project, model):
    write(project, model, repeats=20, max_cost_usd=5)
    card = scratch.run(project)
    assert "cost_not_reported" in codes(card)
    assert (card.agent_calls, card.spend.simulators) == (1, None)


def test_a_judge_sees_what_the_simulator_said_also_in_a_regrade(project, model):
    with bench.serving() as judge:
        case = {**CASE, "checks": [{"judge": bench.POLITE}]}
        write(project, model, cases=[case], judge=judge.backend())
        scratch.run(project)
        case["checks"] = [{"judge": {"question": "Is it brief?"}}]
        write(project, model, cases=[case], judge=judge.backend())
        shiphold.regrade("run")
    shown = [request.body["messages"][-1]["content"] for request in judge.received]
    assert ['{"input": "Tuesday"}' in text for text in shown] == [True, True]


def test_each_simulator_has_its_own_scorecard_and_all_must_ship(project, model):
    source = """
        def answer(text):
            is_lost = text == "tue" and current_trial().variant == "new"
            return "What?" if is_lost else "Booked Tuesday"
    """
    model.respond = lambda body: [bench.chat(move(body["model"]))]
    simulators = [
        model.backend(name=n, model=m) for n, m in [("plain", "Tuesday"), ("terse", "tue")]
    ]
    cases = [CASE | {"id": f"c{n}", "user": USER | {"max_turns": 2}} for n in range(8)]
    settings = {"variants": PAIR, "repeats": None, "gate": {"max_pass_drop": 0.3}}
    write(project, model, source, cases=cases, simulators=simulators, **settings)
    ran = project.shiphold("gate", "suite.yaml", "--json", "--out", "runs")
    verdicts = {card["suite"]: card["verdict"] for card in ran.card["scorecards"]}
    assert (ran.status, verdicts) == (3, {"suite with plain": "ship", "suite with terse": "block"})
    project.shiphold("history", "suite.yaml", "--csv", "history.csv")
    rows = csv.DictReader((project.folder / "history.csv").read_text("utf-8-sig").splitlines())
    assert {row["simulator"] for row in rows} == {"plain", "terse"}

    again = project.shiphold(
        "gate", "suite.yaml", "--json", "--resume", "runs", "--simulator", "plain"
    )
    assert (again.status, [card["agent_calls"] for card in again.card["scorecards"]]) == (0, [0])
    with pytest.raises(InputError, match="Choose among plain, terse"):
        shiphold.gate("suite.yaml")


def test_runs_of_different_simulators_are_never_mixed(project, model):
    write(
        project,
        model,
        names=("plain", "terse"),
        variants=PAIR,
        repeats=2,
        cases=[CASE, CASE | {"id": "b"}],
    )
    for name in ("plain", "terse"):
        shiphold.run("suite.yaml", simulator=name, variant="old", out=name)
    for mix in (
        lambda: shiphold.compare("plain", "terse"),
        lambda: shiphold.report(["plain", "terse"]),
        lambda: shiphold.gate("suite.yaml", simulator="terse", baseline_run="plain"),
    ):
        with pytest.raises(InputError, match="simulator changed from plain to terse"):
            mix()
    with pytest.raises(InputError, match="cannot change --simulator"):
        shiphold.run(resume="plain", simulator="terse")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"simulator": {"temperature": 1}}, "settings of the simulator plain changed"),
        ({"cases": [CASE | {"user": USER | {"goal": "Cancel"}}]}, "input of cases changed"),
    ],
)
def test_a_resume_refuses_another_user(project, model, change, message):
    write(project, model)
    scratch.run(project)
    write(project, model, **change)
    with pytest.raises(InputError, match=message):
        scratch.resume(project)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ()}, "nothing plays this user"),
        ({"names": ("a", "a")}, "two simulators named `a`"),
        ({"simulator": {"api_key_env": "NOT_SET_HERE"}}, "NOT_SET_HERE"),
        ({"cases": [CASE | {"followups": [1, 2, 3]}]}, "no turn"),
        ({"source": "def answer(*, day): ...", "cases": [CASE | {"input": {"day": 1}}]}, "answer"),
    ],
)
def test_what_could_not_be_played_is_refused_before_any_call(project, model, change, message):
    write(project, model, **change)
    with pytest.raises(InputError, match=rf"suite\.yaml:1: .*{message}"):
        scratch.run(project)


def test_a_table_of_cases_gives_users_to_a_command(project, model):
    project.write(
        "cases.csv", "id,input,expect,user.persona,user.goal,user.max_turns\na,Hi,Tuesday,P,G,2\n"
    )
    write(project, model, cases="cases.csv", agent={"command": ["cat"], "io": "text"})
    assert only(scratch.run(project)).pass_rate.value == 1


def test_status_gives_the_gravest_simulators_verdict_and_notices_an_edited_one(project, model):
    write(project, model, names=("broken", "sound"), threshold=0.1)
    shiphold.run("suite.yaml", simulator="sound")
    assert "with the simulator broken" in status_of().changes[0].what
    model.respond = lambda _: [bench.chat("prose")]
    held = shiphold.run("suite.yaml", simulator="broken")
    model.respond = patient
    shiphold.run("suite.yaml", simulator="sound")
    assert (status_of().latest.run, status_of().latest.verdict) == (held.run, "hold")
    write(project, model, names=("broken", "sound"), simulator={"temperature": 1}, threshold=0.1)
    assert any("of the simulator sound changed" in each.what for each in status_of().changes)
