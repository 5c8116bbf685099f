import gzip
import json
import random
from datetime import UTC, datetime

import pytest
from google.protobuf.json_format import MessageToDict
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from shiphold.errors import InputError
from shiphold.exchange import Usage
from shiphold.importers.traces import Export, read_traces, rows, spool
from shiphold.importers.traces.spending import list_price
from shiphold.llm.prices import makers_tariff
from shiphold.llm.wire import TokenCounts
from shiphold.records.traffic.trace import Message, RecordedCall
from tests.importers.damage import damaging

ASK = {"role": "user", "content": "Where is 7?"}
FOUND = RecordedCall(name="find", id="c1", args={"id": 7}, result="In Oslo")
TALK = (
    Message("user", "Where is 7?"),
    Message("assistant", "", (FOUND,)),
    Message("assistant", "Oslo."),
)


@pytest.fixture
def write(tmp_path):
    def write(content, name="export.jsonl"):
        text = (
            content if isinstance(content, str) else "".join(json.dumps(r) + "\n" for r in content)
        )
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def one(*paths, **options):
    (trace,) = read_traces(*paths, **options)
    return trace


def pairs(held):
    return [
        {"key": key, "value": {"intValue" if type(v) is int else "stringValue": as_text(v)}}
        for key, v in held.items()
    ]


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def span(id, at, held, parent="", trace="ab", **more):
    body = {
        "traceId": trace,
        "spanId": id,
        "parentSpanId": parent,
        "startTimeUnixNano": f"{1_800_000_000 + at}000000000",
        "endTimeUnixNano": f"{1_800_000_001 + at}000000000",
        "attributes": pairs({f"gen_ai.{key}": value for key, value in held.items()}),
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [body | more]}]}]}


def used(prompt, output, model="gpt-4o"):
    return {"request.model": model, "usage.input_tokens": prompt, "usage.output_tokens": output}


def test_the_airline_transcripts_have_their_published_counts(shared_data):
    traces = list(read_traces(*(shared_data / "transcripts").iterdir()))
    calls = [call for trace in traces for call in trace.calls()]
    assert (len(traces), len(calls), len({trace.task for trace in traces})) == (200, 1164, 50)
    assert sum(trace.scores["score"] for trace in traces) / 200 == 0.42
    assert {len(trace.tools) for trace in traces} == {14}
    assert traces[0].expected_calls[0].args["user_id"] == "mia_li_3668"
    assert traces[0].turns()[1].input == "Sure, my user ID is mia_li_3668."
    lines = (shared_data / "transcripts/taubench_airline_gpt4o.jsonl").read_text().splitlines()
    said = [message for line in lines for message in json.loads(line)["messages"]]
    assert [call.result for call in calls] == [m["content"] for m in said if m["role"] == "tool"]


@pytest.mark.parametrize(
    ("name", "asked", "calls", "tokens", "seconds"),
    [
        ("otlp_genai_kagent_tempo.json", "list all helm", 1, (4648, 0, 129), 4.661),
        ("otlp_openinference_smolagents.json", "New task:\nwhat", 2, (12448, 5504, 7122), 94.683),
        ("langfuse_openai_agents.json", "What's the weather", 1, (140, 0, 44), 2.19),
        ("langfuse_pydantic_ai_tools.json", "Select and call", 4, (1315, None, 209), 7.428),
        ("langsmith_sql_agent_genres.jsonl", "Which 3 genres", 3, (2175, 1152, 302), 5.68),
    ],
)
def test_a_public_export_is_one_conversation(shared_data, name, asked, calls, tokens, seconds):
    trace = one(shared_data / "exports" / name)
    assert trace.messages[0].text.startswith(asked)
    assert len(list(trace.calls())) == calls
    assert replace(trace.usage, cost_usd=None) == Usage(*tokens)
    assert round(trace.latency_ms / 1000, 3) == seconds
    assert trace.system
    assert trace.tools
    assert trace.is_list_price != name.startswith("langfuse")


def test_posts_and_patches_may_come_in_any_order(shared_data, write):
    path = shared_data / "exports/langsmith_sql_agent_genres.jsonl"
    lines = path.read_text().splitlines()
    random.Random(1).shuffle(lines)
    assert one(write("\n".join(lines), path.name)) == one(path)


def test_spans_of_the_opentelemetry_sdk_are_read(write):
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    begin = provider.get_tracer("test").start_as_current_span
    ask = {"role": "user", "parts": [{"type": "text", "content": "Where is 7?"}]}
    call = {"type": "tool_call", "id": "c1", "name": "find", "arguments": {"id": 7}}
    result = {"type": "tool_call_response", "id": "c1", "response": "In Oslo"}
    turns = [ask, {"role": "assistant", "parts": [call]}, {"role": "tool", "parts": [result]}]
    turns.append({"role": "assistant", "parts": [{"type": "text", "content": "Oslo."}]})
    with begin("agent", attributes={"gen_ai.conversation.id": "s1", "app.kind": "orders"}):
        for end in (1, 3):
            with begin("chat") as chat:
                held = used(100, 10) | {"usage.cache_read.input_tokens": 60}
                held["system_instructions"] = '[{"type": "text", "content": "Be brief."}]'
                held["input.messages"] = json.dumps(turns[:end])
                held["output.messages"] = json.dumps([turns[end]])
                chat.set_attributes({f"gen_ai.{key}": value for key, value in held.items()})
    document = MessageToDict(encode_spans(spans.get_finished_spans()))
    trace = one(write([document]), map={"category": "app.kind"})
    assert (trace.system, trace.messages) == ("Be brief.", TALK)
    assert trace.id == f"{chat.context.trace_id:032x}"
    assert (trace.session, trace.category) == ("s1", "orders")
    assert trace.usage == Usage(80, 120, 20, pytest.approx((80 * 2.5 + 120 * 1.25 + 200) / 1e6))


def test_messages_in_span_events_are_read(write):
    said = [("system.message", {"content": "Be brief."}), ("user.message", {"content": "Hi"})]
    said.append(("choice", {"message": {"content": "Hello"}}))
    events = [{"name": f"gen_ai.{name}", "attributes": pairs(held)} for name, held in said]
    old = {"request.model": "m", "usage.prompt_tokens": 5, "usage.completion_tokens": 2}
    trace = one(write([span("1", 0, old, events=events)]))
    assert [message.text for message in trace.messages] == ["Hi", "Hello"]
    assert (trace.system, trace.usage) == ("Be brief.", Usage(5, None, 2, None))


def test_spread_and_repeated_spans_count_once_and_other_traffic_is_left_out(write):
    parent = span("1", 0, used(30, 3) | {"operation.name": "invoke_agent"})
    first, second = span("2", 0, used(10, 1), "1"), span("3", 1, used(20, 2), "1")
    export = Export([write([first, span("9", 0, {}, trace="cd"), parent, first, second])])
    (trace,) = export
    assert (trace.usage.tokens_input, trace.latency_ms, export.left_out) == (30, 2000, 1)


def test_a_call_with_no_count_makes_the_total_unknown_unless_its_parent_has_it(write):
    calls = [span("2", 0, used(10, 1), "1"), span("3", 1, {"request.model": "gpt-4o"}, "1")]
    assert one(write(calls)).usage == Usage()
    assert one(write([*calls, span("1", 0, used(30, 3))])).usage.tokens_input == 30


def test_only_an_error_that_was_not_got_over_fails_the_trace(write):
    failed = span("2", 0, {"request.model": "m"}, "1", status={"code": 2, "message": "429"})
    root = span("1", 0, {"operation.name": "invoke_agent"})
    assert one(write([root, failed])).error == "429"
    assert one(write([root, failed, span("3", 1, used(1, 1), "1")])).error is None


def test_earlier_turns_are_history_and_their_calls_are_not_counted_again(write):
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "find"}}]}
    earlier = [ASK, call, {"role": "tool", "tool_call_id": "c", "content": "x"}]
    held = {"request.model": "m", "input.messages": [*earlier, ASK], "completion": "Oslo."}
    trace = one(write([span("1", 0, held)]))
    assert (len(trace.history), trace.messages) == (2, (TALK[0], TALK[2]))


def test_langfuse_tables_are_joined_across_files(write):
    when = "2027-01-01 10:00:00.000000"
    summary = {"id": "t", "timestamp": when, "project_id": "p", "release": "r1", "session_id": "s"}
    summary |= {"input": "Where is 7?", "output": "Oslo.", "metadata": {"category": "orders"}}
    usage = {"input": 40, "input_cached_tokens": 60, "output": 5, "output_reasoning_tokens": 5}
    seen = {"id": "o", "trace_id": "t", "type": "GENERATION", "start_time": when}
    seen |= {"end_time": "2027-01-01 10:00:02", "completion_start_time": "2027-01-01 10:00:01"}
    seen |= {"output": "Oslo.", "usage_details": usage, "cost_details": {"total": 0.5}}
    scores = "id,trace_id,name,value,source,data_type\n1,t,helpful,0.5,API,NUMERIC\n"
    trace = one(write([seen], "o.jsonl"), write([summary]), write(scores, "s.csv"), write("", "e"))
    assert (trace.messages, trace.usage) == ((TALK[0], TALK[2]), Usage(40, 60, 10, 0.5))
    assert (trace.latency_ms, trace.first_reply_ms, trace.scores) == (2000, 1000, {"helpful": 0.5})
    assert (trace.session, trace.release, trace.category) == ("s", "r1", "orders")


def test_langfuse_lists_without_metrics_and_scores_with_a_subject_are_read(write):
    listed = {"id": "t", "timestamp": 1_800_000_000, "htmlPath": "/", "input": "Hi"}
    page = {"data": [listed | {"latency": -1, "totalCost": -1}], "meta": {"page": 1}}
    score = {"id": "1", "source": "API", "dataType": "BOOLEAN", "value": True}
    subjects = {"a": {"kind": "trace", "id": "t"}, "b": {"kind": "session", "id": "t"}}
    subjects["c"] = {"kind": "observation", "id": "o", "traceId": "t"}
    scores = [score | {"id": name, "name": name, "subject": of} for name, of in subjects.items()]
    trace = one(write([page]), write(scores, "scores.jsonl"))
    assert (trace.latency_ms, trace.usage, trace.scores) == (None, Usage(), {"a": 1, "c": 1})


def test_creating_an_agent_is_no_call_of_its_model(write):
    created = span("1", 0, {"operation.name": "create_agent", "request.model": "gpt-4o"})
    assert one(write([created, span("2", 1, used(10, 1))])).usage.tokens_input == 10


def test_an_openinference_completion_is_a_conversation(write):
    held = {"openinference.span.kind": "LLM", "llm.model_name": "a", "llm.response.model_name": "b"}
    held |= {"llm.prompts.0.prompt.text": "Where is 7?", "llm.choices.0.completion.text": "Oslo."}
    trace = one(write([span("1", 0, {}, attributes=pairs(held))]))
    assert (trace.messages, trace.models) == ((TALK[0], TALK[2]), ("b",))


def test_a_long_trace_keeps_its_history_and_each_of_its_turns_once(write):
    said = [{"role": "system", "content": "Be brief."}, *OPENAI * 3]
    calls = [
        span(str(end), end, used(1, 1) | {"input.messages": said[:end], "output.messages": [reply]})
        for end, reply in enumerate(said)
        if end > 4 and reply["role"] == "assistant"
    ]
    trace = one(write(calls))
    assert (trace.system, trace.history, trace.messages) == ("Be brief.", TALK, TALK * 2)


def test_nested_langsmith_runs_keep_their_recorded_cost_and_feedback(write):
    spent = {"prompt_tokens": 10, "completion_tokens": 2, "total_cost": "0.25"}
    child = {"id": "b", "run_type": "llm", **spent}
    tool = {"id": "c", "run_type": "tool", "name": "find", "error": "down"}
    root = {"id": "a", "run_type": "chain", "session_id": "project", "child_runs": [child, tool]}
    root |= {"inputs": {"q": 7}, "feedback_stats": {"ok": {"n": 2, "avg": 0.5}}, **spent}
    trace = one(write([root]))
    assert (trace.usage, trace.scores) == (Usage(10, None, 2, 0.25), {"ok": 0.5})
    assert (trace.session, trace.input, trace.error) == (None, {"q": 7}, None)
    assert [call.error for call in trace.calls()] == ["down"]


OPENAI = [
    ASK,
    {
        "role": "assistant",
        "tool_calls": [{"id": "c1", "function": {"name": "find", "arguments": '{"id": 7}'}}],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "In Oslo"},
    {"role": "assistant", "content": "Oslo."},
]
RESPONSES = [
    ASK,
    {"type": "reasoning", "summary": []},
    {
        "type": "function_call",
        "id": "fc",
        "call_id": "c1",
        "name": "find",
        "arguments": '{"id": 7}',
    },
    {"type": "function_call_output", "call_id": "c1", "output": "In Oslo"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Oslo."}]},
]
RESULT = {
    "type": "tool_result",
    "tool_use_id": "c1",
    "content": [{"type": "text", "text": "In Oslo"}],
}
ANTHROPIC = [
    ASK,
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c1", "name": "find", "input": {"id": 7}}],
    },
    {"role": "user", "content": [RESULT]},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Oslo."}],
    },
]


@pytest.mark.parametrize("messages", [OPENAI, RESPONSES, ANTHROPIC])
def test_each_form_of_transcript_gives_the_same_messages(write, messages):
    assert one(write([{"messages": messages}])).messages == TALK
    assert one(write(json.dumps(messages, indent=1), "one.json")).messages == TALK


def test_an_anthropic_request_and_response_are_read(write):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 2}
    usage["cache_creation_input_tokens"] = 20
    request = {"system": [{"type": "text", "text": "Be brief."}], "messages": [ASK]}
    request["tools"] = [{"name": "find", "input_schema": {"type": "object"}}]
    response = ANTHROPIC[-1] | {"model": "claude-sonnet-4-5", "usage": usage}
    trace = one(write([{"request": request, "response": response}]))
    assert (trace.system, trace.messages) == ("Be brief.", (TALK[0], TALK[2]))
    assert trace.usage == Usage(25, 100, 2, pytest.approx((15 + 75 + 30 + 30) / 1e6))
    assert trace.tools[0].parameters == {"type": "object"}


def test_a_spreadsheet_is_read_by_its_column_map(write):
    sheet = "\ufeffCalls\n\nWhen;Frage;Answer;Cost (USD);Latency ms;Error;Plan\n"
    sheet += "2027-01-01 10:00+01:00;Where is 7?;Oslo.;0,25;1 200;FALSE;gold\n"
    trace = one(write(sheet, "log.csv"), map={"input": "Frage", "started": "When"})
    assert (trace.messages, trace.error) == ((TALK[0], TALK[2]), None)
    assert (trace.usage, trace.latency_ms) == (Usage(cost_usd=0.25), 1200)
    assert (trace.started, trace.metadata) == (
        datetime(2027, 1, 1, 9, tzinfo=UTC),
        {"plan": "gold"},
    )
    assert trace.origin.line == 4


def test_a_map_reaches_into_nested_json(write):
    path = write([{"req": {"q": [{"order": 7}]}, "timestamp": 1_800_000_000_000}])
    trace = one(path, map={"input": "req.q.0"})
    assert (trace.input, trace.started.year) == ({"order": 7}, 2027)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.jsonl.gz", '{"input": "a"}\n{"input": "b"}'), ("a.csv.gz", "input\na\nb")],
)
def test_gzip_is_read_and_a_cut_one_is_refused(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(gzip.compress(text.encode()))
    assert [trace.messages[0].text for trace in read_traces(path)] == ["a", "b"]
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(InputError, match="cut short"):
        one(path)


@pytest.mark.parametrize("limit", [100, 10_000])
def test_nan_and_half_an_emoji_do_not_stop_an_import(write, monkeypatch, limit):
    monkeypatch.setattr(rows, "MAX_RECORD", limit)
    row = {"input": "NaN 😀 \\ud83d \ud83d", "cost_usd": float("nan")}
    first, _, _ = read_traces(write(json.dumps([row] * 3, indent=1), "list.json"))
    assert (first.messages[0].text, first.usage) == ("NaN 😀 \\ud83d \ufffd", Usage())


@pytest.mark.parametrize("indent", [None, 1])
def test_a_list_over_the_limit_is_streamed(write, monkeypatch, indent):
    monkeypatch.setattr(rows, "MAX_RECORD", 100)
    path = write(json.dumps([{"input": "é"}] * 50, indent=indent), "list.json")
    assert len({trace.id for trace in read_traces(path)}) == 50


def test_a_record_or_a_trace_over_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(spool, "MAX_TRACE", 1000)
    with pytest.raises(InputError, match="trace ab is over"):
        one(write([span(str(id), 0, used(1, 1)) for id in range(5)]))
    monkeypatch.setattr(rows, "MAX_RECORD", 100)
    with pytest.raises(InputError, match=":2: one record is over"):
        one(write([{"input": "a"}, {"input": "a" * 100}]))


@pytest.mark.parametrize(
    ("content", "map", "message"),
    [
        ('{"input": "a"}\n{"input": ', {}, ":2: this is not valid JSON"),
        ([{"input": "a"}, 3], {}, ":2: a record must be an object"),
        pytest.param("[" * 800 + "{}" + "]" * 800, {}, "a record must be", id="deep"),
        pytest.param('{"input": [' + "[]," * 2**22 + "1]}", {}, "too many values", id="crowded"),
        ([{"q": "a"}], {}, "--map input=COLUMN. It has: q"),
        ([{"query": "a"}], {"input": "qurey"}, "Did you mean `query`"),
        ([{"input": "a", "kind": 1}], {"category": "knd"}, "Did you mean `kind`"),
        ([{"input": "a"}], {"inptu": "input"}, "Did you mean `input`"),
        ([{"input": "a", "timestamp": "01/02/2027"}], {}, ":1: .*is not a time"),
        ([{"input": "a", "cost_usd": -1}], {}, ":1: .*not a number of 0 or more"),
        ([{"messages": ["a"]}], {}, "`messages` must be a list like"),
        ([span("1", 0, used(1, 1)), {"input": "a"}], {}, ":2: .*'resourceSpans' is missing"),
        ([span("1", 0, used(1, 1))], {"category": "kind"}, "no trace has `kind`"),
        ([span("1", 0, used(1, 1), "2"), span("2", 0, {}, "1")], {}, "their own ancestors"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_cause(write, content, map, message):
    with pytest.raises(InputError, match=message):
        list(read_traces(write(content), map=map))


def test_a_damaged_export_is_read_or_refused_and_never_crashes(shared_data, write):
    langfuse = json.loads((shared_data / "exports/langfuse_openai_agents.json").read_text())
    runs = (shared_data / "exports/langsmith_sql_agent_genres.jsonl").read_text().splitlines()
    samples = [[langfuse], list(map(json.loads, runs[:8])), [span("1", 0, used(1, 1))]]
    samples += [[{"messages": ANTHROPIC + OPENAI, "usage": {"input_tokens": 1}}]]
    refused = 0
    for sample in samples:
        for _ in damaging(sample, times=50):
            try:
                list(read_traces(write(sample)))
            except InputError:
                refused += 1
    assert 0 < refused < 100


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.sampled_from(["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro"]),
    st.sampled_from([1, 999, 199_999, 200_000, 200_001]) | st.integers(1, 10**6),
    *[st.just(0) | st.integers(0, 10**5)] * 3,
)
def test_remembered_rates_give_the_tables_own_price(model, fresh, cached, written, output):
    tokens = TokenCounts(input=fresh + written, cached=cached, output=output, cache_written=written)
    assert list_price(model, tokens) == pytest.approx(makers_tariff(model)(tokens, {}))


@pytest.mark.parametrize(
    "day", ["2027/01/14", "14.01.2027", "14/1/2027", "1/14/2027", "14 Jan 2027"]
)
def test_a_date_that_has_one_reading_is_read(write, day):
    trace = one(write(f"input,timestamp\na,{day} 10:30\n", "a.csv"))
    assert trace.started == datetime(2027, 1, 14, 10, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "times", [("2/1/2027 0:05", "14/1/2027 21:30"), ("1/2/2027 12:05 AM", "1/14/2027 9:30:00 PM")]
)
def test_a_later_row_settles_whether_the_day_comes_first(write, times):
    path = write("input,timestamp\n" + "".join(f"a,{time}\n" for time in times), "a.csv")
    assert [f"{t.started:%b %d %H:%M}" for t in read_traces(path)] == [
        "Jan 02 00:05",
        "Jan 14 21:30",
    ]


def test_a_row_of_totals_is_refused(write):
    with pytest.raises(InputError, match=":3: this row sums up"):
        list(read_traces(write("id,input,cost_usd\n1,a,2\nTotal,,2\n", "a.csv")))
