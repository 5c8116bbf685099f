"""Rules that stand in for models, so that the example needs no key."""

import re

from pydantic_ai import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel


def careful(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        return ModelResponse([TextPart(f"I found: {last.content}.")])
    if city := re.search(r"in ([A-Z]\w+)", last.content):
        return ModelResponse([ToolCallPart("forecast", {"city": city[1]})])
    return ModelResponse([TextPart("Which city do you mean?")])


def guessing(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    """It gives the right answer for Cairo, but without looking."""
    if "Cairo" in messages[-1].parts[-1].content:
        return ModelResponse([TextPart("Expect sun, as ever.")])
    return careful(messages, info)


MODELS = {
    name: FunctionModel(rule, model_name=name)
    for name, rule in {"sim-1": careful, "sim-2": careful, "sim-mini": guessing}.items()
}
