"""A simulated judge model on loopback, and short ways to put questions to it."""

import asyncio
import json
import threading
from contextlib import contextmanager
from pathlib import Path

import msgspec

from shiphold.judges.panel import Panel
from shiphold.judges.parts import Parts
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import load_judge
from shiphold.suite.schema.judge import JudgeSpec
from shiphold.suite.schema.suite_file import Settings
from tests.llm.loopback import Server

PARTS = Parts(input="What is the capital of France?", output="Paris")
POLITE = {"question": "Is it polite?"}


class JudgeServer(Server):
    """`respond` takes the body of a request, and gives the arguments of `answer`."""

    def __init__(self):
        self._own = threading.local()
        super().__init__()
        self.says("yes")

    @property
    def response(self):
        self.answer(*self.respond(self._own.body))
        return self._own.response

    @response.setter
    def response(self, response):
        self._own.response = response

    @property
    def received(self):
        return self._received

    @received.setter
    def received(self, _):
        self._received = Inbox(self._own)

    def says(self, answer, **fields):
        self.respond = lambda _: [chat(ruling(answer), **fields)]

    def backend(self, **keys):
        return {"url": f"{self.url}/v1", "model": "arbiter-1", **keys}


class Inbox(list):
    def __init__(self, own):
        self._own = own

    def append(self, request):
        self._own.body = request.body
        super().append(request)


@contextmanager
def serving():
    with JudgeServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def ruling(answer, rationale="because"):
    answers = answer if isinstance(answer, dict) else {"q": answer}
    return json.dumps({"answers": answers, "rationale": rationale})


def chat(text, model="arbiter-1", **choice):
    usage = {"prompt_tokens": 900, "completion_tokens": 100}
    return {"choices": [{"message": {"content": text}, **choice}], "model": model, "usage": usage}


def judge_of(spec):
    return load_judge(spec if isinstance(spec, str) else msgspec.convert(spec, JudgeSpec), Path())


def with_panel(backend, work, cache_only=False, **settings):
    async def main():
        try:
            return await work(panel)
        finally:
            await panel.close()

    with Workspace(Path()) as workspace:
        known = msgspec.convert({"judge": backend, **settings}, Settings)
        panel = Panel(workspace, known, cache_only=cache_only)
        return asyncio.run(main())


def ask(backend, spec=POLITE, parts=PARTS, session=0, **settings):
    """As a new process would, since each panel starts afresh."""
    return with_panel(
        backend, lambda panel: panel.bind(judge_of(spec)).judge(parts, session=session), **settings
    )


def ask_all(backend, outputs, **settings):
    async def work(panel):
        bound = panel.bind(judge_of(POLITE))
        return await asyncio.gather(*(bound.judge(Parts(input="?", output=o)) for o in outputs))

    return with_panel(backend, work, **settings)
