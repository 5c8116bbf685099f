import pytest

from shiphold.agents.llm import LlmAgent
from shiphold.exchange import Outcome, ToolCall, Turn
from tests.llm.bodies import BODIES
from tests.llm.loopback import build, call, request, serving


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def sent(server):
    """The body that an agent with these settings sends for a request."""

    def sent(request, wire="openai-chat", **llm):
        server.answer(BODIES[wire]("Paris"))
        agent = build(LlmAgent, llm={"url": server.url, "wire": wire, "model": "small-1", **llm})
        agent.vet(request)
        assert call(agent, request).output == "Paris"
        return server.last.body

    return sent


def lines(body):
    return [(message["role"], message["content"]) for message in body["messages"]]


def test_text_is_the_user_message_and_nothing_else_is_sent(sent):
    message = {"role": "user", "content": "{{case}}"}
    assert sent(request("{{case}}")) == {"model": "small-1", "messages": [message]}


def test_any_other_input_is_sent_as_json_text(sent):
    assert lines(sent(request({"n": [1]}))) == [("user", '{"n": [1]}')]


def test_the_prompt_and_the_system_prompt_are_templates(sent):
    body = sent(request({"n": 7, "tone": "dry"}), system="Be {{input.tone}}.", prompt="{{input.n}}")
    assert lines(body) == [("system", "Be dry."), ("user", "7")]


def test_messages_are_a_conversation(sent):
    script = [("system", "Rhyme."), ("user", "a"), ("assistant", "b"), ("user", "c")]
    conversation = request({"messages": [{"role": r, "content": text} for r, text in script]})
    assert lines(sent(conversation)) == script
    body = sent(conversation, "anthropic-messages", system="Be brief.")
    assert (body["system"], lines(body)) == ("Be brief.\n\nRhyme.", script[1:])


def test_earlier_turns_are_repeated_as_they_were_sent(sent):
    body = sent(request("b", history=[Turn("a", "A", [])]), system="{{input}}", prompt="{{input}}?")
    assert lines(body) == [("system", "a"), ("user", "a?"), ("assistant", "A"), ("user", "b?")]


def test_text_after_a_structured_input_is_sent_as_it_is(sent):
    body = sent(request("Why?", history=[Turn({"q": "a"}, "A")]), prompt="Q: {{input.q}}")
    assert lines(body) == [("user", "Q: a"), ("assistant", "A"), ("user", "Why?")]


def test_every_earlier_tool_call_gets_a_result_and_an_id_of_its_own(sent):
    history = [
        Turn("a", {"tool": "find", "args": {}}, [ToolCall("find"), ToolCall("find")]),
        Turn("b", "On it.", [ToolCall("move", {}, {"moved": True})]),
    ]
    body = sent(request("c", history=history))
    asked = [c["id"] for message in body["messages"] for c in message.get("tool_calls", ())]
    assert asked == [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"]
    assert len(set(asked)) == 3
    assert lines(body) == [
        ("user", "a"),
        ("assistant", None),
        *[("tool", "The tool was not run.")] * 2,
        ("user", "b"),
        ("assistant", "On it."),
        ("tool", '{"moved": true}'),
        ("user", "c"),
    ]


@pytest.mark.parametrize(
    ("wire", "field", "default"),
    [
        ("openai-chat", "max_tokens", None),
        ("openai-responses", "max_output_tokens", None),
        ("anthropic-messages", "max_tokens", 16_000),
    ],
)
def test_limits_take_each_wires_name_and_are_left_out_unless_set(sent, wire, field, default):
    bare, tuned = sent(request(), wire), sent(request(), wire, temperature=0, max_tokens=9)
    assert ("temperature" in bare, bare.get(field)) == (False, default)
    assert (tuned["temperature"], tuned[field]) == (0, 9)


def test_a_variant_overrides_the_model_the_settings_and_the_params(sent):
    params = {"system": "New.", "prompt": "{{input}}!", "temperature": None, "max_tokens": 5}
    variant = request(model="small-2", params=params | {"seed": 2})
    assert sent(variant, system="Old.", temperature=1, params={"seed": 1, "top_p": 0.5}) == {
        "model": "small-2",
        "messages": [{"role": "system", "content": "New."}, {"role": "user", "content": "hi!"}],
        "max_tokens": 5,
        "seed": 2,
        "top_p": 0.5,
    }


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"model": None}, "no model is named"),
        ({"params": {"prompt": "{{input.question}}"}}, "`input` has no `question`"),
        ({"params": {"system": "{{persona}}"}}, "a request has no `persona`"),
        ({"params": {"max_tokens": "many"}}, "max_tokens"),
        ({"params": {"system": 7}}, "system"),
        ({"params": {"stream": True}}, "Take `stream` out"),
        ({"input": {"messages": []}}, "not a list of"),
        ({"input": {"messages": [{"role": "robot", "content": "hi"}]}}, "robot"),
    ],
)
def test_a_request_that_could_never_be_sent_is_refused(server, fields, advice):
    with pytest.raises(ValueError, match=advice):
        build(LlmAgent, llm={"url": server.url}).vet(request(**{"model": "small-1"} | fields))


def test_state_that_was_not_seeded_is_never_sent_unfilled(server):
    agent = build(LlmAgent, llm={"url": server.url, "model": "m", "system": "For {{state.user}}"})
    agent.vet(request())
    assert (call(agent, request()).outcome, server.received) == (Outcome.HARNESS_ERROR, [])


def test_a_missing_key_is_refused_before_any_call(server, monkeypatch):
    monkeypatch.delenv("MODEL_KEY", raising=False)
    with pytest.raises(ValueError, match=r"MODEL_KEY is not set.* does not load `\.env`"):
        build(LlmAgent, llm={"url": server.url, "api_key_env": "MODEL_KEY"})
