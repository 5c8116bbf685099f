"""The model client of the floor and the peer. It uses aiohttp, as shiphold does."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

Agent = Callable[[str], Awaitable[str]]


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Agent]:
    import aiohttp

    async def ask(text: str) -> str:
        body = {"model": "simulated", "messages": [{"role": "user", "content": text}]}
        async with session.post(f"{url}/chat/completions", json=body) as response:
            return (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        yield ask
