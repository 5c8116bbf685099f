"""The Gemini CLI."""

import json
import re

from shiphold.agents.harness.bills import Bill
from shiphold.agents.harness.cli import RETRIES, Cli, options, refused
from shiphold.exchange import Outcome, Reply, failed
from shiphold.llm.wire import Json, overlaid
from shiphold.sandbox.boxes.box import ENDPOINT, Command
from shiphold.suite.schema.harness import HarnessKeys

_WITH_STDERR = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")  # which alone has waits and statuses
_CALL = (
    *("--output-format=stream-json", "--approval-mode=yolo"),
    "--skip-trust",  # unlike GEMINI_CLI_TRUST_WORKSPACE, it leaves the repository's settings unread
)
_ENV = {
    "GOOGLE_GEMINI_BASE_URL": ENDPOINT,
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_SANDBOX": "false",
}
_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "maxAttempts": RETRIES + 1},
    "privacy": {"usageStatisticsEnabled": False},
    "advanced": {"ignoreLocalEnv": True},
    "telemetry": {"enabled": False},
    "tools": {"exclude": ["google_web_search", "web_fetch"]},
}
_WAIT = re.compile(r"Retrying after (\d{1,12})ms\.\.\.$")
_STATUS = re.compile(r"  (?:status|code): (\d{3}),?")
_OF_THE_PROVIDER = re.compile(r"API Error|without a finish reason")


class Gemini(Cli):
    PACKAGE = "@google/gemini-cli"
    MAKERS_API = "https://generativelanguage.googleapis.com"
    KEY_VARIABLE = "GEMINI_API_KEY"
    LIMITS = ("max_turns",)

    _last_error = "it failed, and gave no reason"
    _status: int | None = None

    @staticmethod
    def start(program: str, keys: HarnessKeys, resumes: bool) -> Command:
        limit = {"model": {"maxSessionTurns": keys.max_turns}} if keys.max_turns else None
        settings = json.dumps(overlaid(overlaid(_SETTINGS, keys.settings), limit))
        own = options(model=keys.model, resume=resumes and "latest")
        argv = [*_WITH_STDERR, program, *_CALL, *own]
        return Command(argv, env=_ENV, home_files={".gemini/settings.json": settings})

    def read(self, event: Json) -> None:
        match event:
            case {"type": "message", "role": "assistant"}:
                self.text += event["content"]
            case {"type": "tool_use"}:
                self.text = ""
                self.called(event["tool_id"], event["tool_name"], event["parameters"])
            case {"type": "tool_result", "status": "success"}:
                self.returned(event["tool_id"], event.get("output"), is_error=False)
            case {"type": "tool_result"}:
                self.returned(
                    event["tool_id"], event.get("error", {}).get("message"), is_error=True
                )
            case {"type": "error"}:
                self._last_error = event["message"]
            case {"type": "result"}:
                self._read_result(event)

    def read_remark(self, text: str) -> None:
        super().read_remark(text)
        if wait := _WAIT.search(text):
            self.waits(int(wait[1]) / 1000, refused(429, text))
        if status := _STATUS.fullmatch(text):
            self._status = int(status[1])

    def _read_result(self, result: Json) -> None:
        counted = result["stats"]["models"] if "stats" in result else {}
        answered = {name: each for name, each in counted.items() if each["total_tokens"]}
        self.models = set(answered)
        self.bills = [_bill(*each) for each in answered.items()] or None
        error = result.get("error", {})
        message = str(error.get("message", self._last_error))
        if result["status"] == "success":
            self.ending = Reply()
        elif error.get("type") == "FatalTurnLimitedError":
            self.ending = failed(Outcome.BUDGET_EXCEEDED, message)
        elif _OF_THE_PROVIDER.search(message):
            self.ending = refused(self._status, message)
        else:
            self.ending = failed(Outcome.CRASHED, message)


def _bill(model: str, counted: Json) -> Bill:
    return Bill(
        names=[model],
        input=counted["input_tokens"] - counted["cached"],
        cached=counted["cached"],
        output=counted["total_tokens"] - counted["input_tokens"],  # `output_tokens` omits thinking
    )
