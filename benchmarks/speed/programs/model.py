"""A simulated chat model that repeats the last message after 50 ms. It prints its port.

It shares the machine with the contender, so it parses no more HTTP than it must.
"""

import asyncio
import re

import msgspec
import uvloop

DELAY = 0.05
HEAD = re.compile(rb"\r\ncontent-length: *(\d+)(?:\r\n[^\r]+)*\r\n\r\n", re.IGNORECASE)
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"


def respond(request: bytes) -> bytes:
    query = msgspec.json.decode(request)
    message = {"role": "assistant", "content": query["messages"][-1]["content"]}
    completion = {
        "model": query["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 3, "completion_tokens": 3, "total_tokens": 6},
    }
    body = msgspec.json.encode(completion)
    return RESPONSE % (len(body), body)


class Connection(asyncio.Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._received = b""

    def data_received(self, data: bytes) -> None:
        self._received += data
        head = HEAD.search(self._received)
        if head and len(body := self._received[head.end() :]) >= int(head[1]):
            self._received = b""
            asyncio.get_running_loop().call_later(DELAY, self._transport.write, respond(body))


async def main() -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(Connection, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


uvloop.run(main())
