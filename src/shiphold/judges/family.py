"""Which models are of one family. A judge favours the writing of its own family."""

import re

_FAMILIES = {
    "claude": r"claude|sonnet|opus|haiku|anthropic",
    "gpt": r"(chat)?gpt|o\d(?![a-z\d])|codex|davinci",
    "gemini": r"gemini|(code|med)?gemma|palm",
    "llama": r"(code|tiny)?llama",
    "mistral": r"mi[sx]tral|(minis|magis|codes|devs|pix)tral",
    "qwen": r"qwen|qwq",
    "deepseek": r"deepseek",
    "grok": r"grok",
    "phi": r"phi(?![a-z])",
    "command": r"command-[ar]|cohere",
    "nova": r"nova-|titan-",
    "kimi": r"kimi|moonshot",
    "glm": r"(chat)?glm",
    "smollm": r"smollm",
    "jev": r"jev",
}


def family_of(model: str | None) -> str | None:
    """The family that a model's id names, or None when it names none that is known."""
    name = (model or "").lower()
    starts = {
        family: found.start()
        for family, pattern in _FAMILIES.items()
        if (found := re.search(rf"(?<![a-z])({pattern})[^/\\]*$", name))
    }
    return min(starts, key=starts.__getitem__, default=None)


def are_kin(one: str, other: str) -> bool:
    """Models of no known family are kin when their names start with the same word."""
    return (family_of(one) or _first_word(one)) == (family_of(other) or _first_word(other))


def _first_word(model: str) -> str:
    name = re.split(r"[/\\]", model.lower())[-1]
    return re.split(r"[^a-z]", name)[0] or name
