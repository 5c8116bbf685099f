"""Asks models that shiphold writes the prompt for, whichever optional settings they take."""

import re

from msgspec.structs import replace

from shiphold.exchange import Reply
from shiphold.llm.provider import Provider
from shiphold.llm.wire import Query
from shiphold.suite.schema.endpoint import Endpoint

_OPTIONAL = {
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "schema": re.compile(r"response_format|json.schema|output_config|text\.format", re.IGNORECASE),
}
"""Settings that some models do not take, and the words by which they refuse them."""


class LenientProvider(Provider):
    """Leaves a setting out from the moment that the model refuses it."""

    def __init__(self, endpoint: Endpoint, wire: str) -> None:
        super().__init__(endpoint, wire)
        self._left_out: dict[str, None] = {}

    async def ask(self, query: Query) -> Reply:
        sent = replace(query, **self._left_out)
        reply = await super().ask(sent)
        if refused := _refused(sent, reply):
            self._left_out |= dict.fromkeys(refused)
            return await self.ask(query)
        return reply


def _refused(query: Query, reply: Reply) -> list[str]:
    error = reply.error or ""
    if not error.startswith(("HTTP 400", "HTTP 422")):
        return []
    sent = [key for key in _OPTIONAL if getattr(query, key) is not None]
    return [key for key in sent if _OPTIONAL[key].search(error)]
