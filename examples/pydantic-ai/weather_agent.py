"""A Pydantic AI agent, and the function through which shiphold calls it."""

from pydantic_ai import Agent, ModelMessage, RunUsage, ToolCallPart, ToolReturnPart
from simulated_models import MODELS

import shiphold

FORECASTS = {"Oslo": "snow", "Cairo": "sun", "Bergen": "rain"}

agent = Agent(instructions="Answer questions about the weather. Look it up, and never guess.")


@agent.tool_plain
def forecast(city: str) -> str:
    """Tomorrow's weather in a city."""
    return FORECASTS.get(city, "no forecast")


async def answer(question: str) -> shiphold.Reply:
    model = shiphold.current_trial().model
    result = await agent.run(question, model=MODELS.get(model, model))
    return shiphold.Reply(
        result.output,
        tool_calls=tool_calls(result.new_messages()),
        usage=usage(result.usage),
        model_ids=[result.response.model_name],
    )


def tool_calls(messages: list[ModelMessage]) -> list[shiphold.ToolCall]:
    parts = [part for message in messages for part in message.parts]
    results = {p.tool_call_id: p.content for p in parts if isinstance(p, ToolReturnPart)}
    return [
        shiphold.ToolCall(part.tool_name, part.args_as_dict(), results.get(part.tool_call_id))
        for part in parts
        if isinstance(part, ToolCallPart)
    ]


def usage(used: RunUsage) -> shiphold.Usage:
    """Pydantic AI counts cached tokens among the input, and shiphold keeps them apart."""
    return shiphold.Usage(
        tokens_input=used.input_tokens - used.cache_read_tokens,
        tokens_cached=used.cache_read_tokens,
        tokens_output=used.output_tokens,
        cost_usd=None if used.cost is None else float(used.cost),
    )
