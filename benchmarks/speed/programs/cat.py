"""The process agent of the peers."""

import asyncio
from asyncio.subprocess import PIPE


async def cat(text: str) -> str:
    process = await asyncio.create_subprocess_exec("cat", stdin=PIPE, stdout=PIPE)
    output, _ = await process.communicate(text.encode())
    return output.decode()
