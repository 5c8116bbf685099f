"""Simulated responses on each wire. test_sdks.py holds them to the providers' own types."""

import json


def chat(text=None, calls=(), *, cut_off=False, refusal=None, model="small-1-0102"):
    tool_calls = [
        {"id": "call_1", "type": "function", "function": {"name": name, "arguments": as_json(args)}}
        for name, args in calls
    ]
    message = {"role": "assistant", "content": text, "refusal": refusal, "tool_calls": tool_calls}
    reason = "length" if cut_off else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "finish_reason": reason, "message": message}],
        "usage": {
            "prompt_tokens": 100,
            "prompt_tokens_details": {"cached_tokens": 60},
            "completion_tokens": 30,
            "completion_tokens_details": {"reasoning_tokens": 20},
            "total_tokens": 130,
        },
    }


def responses(text=None, calls=(), *, cut_off=False, refusal=None, model="small-1-0102"):
    thought = [{"type": "reasoning_text", "text": "Hmm."}]
    parts = [{"type": "output_text", "text": text, "annotations": []}] if text else []
    parts += [{"type": "refusal", "refusal": refusal}] if refusal else []
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1.0,
        "model": model,
        "status": "incomplete" if cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "error": None,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "output": [
            {"type": "reasoning", "id": "r", "summary": [], "content": thought},
            {**message, "content": parts},
            *(
                {"type": "function_call", "call_id": "c", "name": name, "arguments": as_json(args)}
                for name, args in calls
            ),
        ],
        "usage": {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 0},
            "output_tokens": 30,
            "output_tokens_details": {"reasoning_tokens": 20},
            "total_tokens": 130,
        },
    }


def messages(text=None, calls=(), *, cut_off=False, refusal=None, model="small-1-0102"):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "stop_reason": "max_tokens" if cut_off else "refusal" if refusal else "end_turn",
        "stop_details": {"type": "refusal", "explanation": refusal} if refusal else None,
        "content": [
            {"type": "thinking", "thinking": "Hmm.", "signature": "s"},
            *([{"type": "text", "text": text}] if text else []),
            *({"type": "tool_use", "id": "t", "name": name, "input": args} for name, args in calls),
        ],
        "usage": {
            "input_tokens": 15,
            "cache_creation_input_tokens": 25,
            "cache_read_input_tokens": 60,
            "output_tokens": 30,
        },
    }


def as_json(args):
    return args if isinstance(args, str) else json.dumps(args)


BODIES = {"openai-chat": chat, "openai-responses": responses, "anthropic-messages": messages}
