"""The Python agent that all contenders call."""


async def echo(text: str) -> str:
    return text
