import json
from contextlib import suppress

import pytest

from shiphold import values
from shiphold.llm.provider import WIRES
from shiphold.llm.streams import whole_body
from tests.llm.fuzz import damaged


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def block(index, **content):
    return {"type": "content_block_start", "index": index, "content_block": content}


def piece(index, **delta):
    return {"type": "content_block_delta", "index": index, "delta": delta}


ITEMS = [
    {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]},
    {"type": "function_call", "name": "find", "arguments": '{"a":1}'},
]
STREAMS = {
    "openai-chat": [
        chunk(content="H"),
        chunk(content="i"),
        chunk(tool_calls=[{"index": 0, "function": {"name": "find", "arguments": '{"a"'}}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": ":1}"}}]),
        chunk("tool_calls"),
    ],
    "openai-responses": [
        *({"type": "response.output_item.done", "item": item} for item in ITEMS),
        {"type": "response.completed", "response": {"status": "completed", "output": ITEMS}},
    ],
    "anthropic-messages": [
        block(0, type="text", text=""),
        piece(0, text="Hi"),
        block(1, type="tool_use", name="find", input={}),
        piece(1, partial_json='{"a"'),
        piece(1, partial_json=":1}"),
        {"type": "message_delta", "usage": {"output_tokens": 3}},
    ],
}


def answer_of(events, wire):
    text = "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events)
    return WIRES[wire].read(whole_body(text + "data: [DONE]\n\n", wire))


@pytest.mark.parametrize("wire", STREAMS)
def test_a_stream_gives_its_text_and_calls(wire):
    answer = answer_of(STREAMS[wire], wire)
    assert answer.text == "Hi"
    assert [(call.name, call.args) for call in answer.tool_calls] == [("find", '{"a":1}')]


@pytest.mark.parametrize("wire", STREAMS)
def test_a_stream_that_breaks_off_or_reports_an_error_is_an_error(wire):
    assert answer_of(STREAMS[wire][:-1], wire).error
    assert answer_of([*STREAMS[wire], {"type": "error", "error": "busy"}], wire).error == "busy"


@pytest.mark.parametrize("wire", STREAMS)
def test_a_damaged_stream_is_an_answer_or_is_refused(wire):
    for lines in damaged(STREAMS[wire], 500):
        with suppress(*values.NOT_JSON):
            body = whole_body("".join(f"data: {line}\n\n" for line in lines), wire)
            assert isinstance(WIRES[wire].read(body).text, str)
