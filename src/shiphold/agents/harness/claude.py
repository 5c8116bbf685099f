"""Claude Code."""

import json

from msgspec import convert

from shiphold.agents.harness.bills import Bill
from shiphold.agents.harness.cli import RETRIES, Cli, options, refused
from shiphold.exchange import Outcome, Reply, failed
from shiphold.llm.wire import Json, overlaid
from shiphold.sandbox.boxes.box import ENDPOINT, WORK, Command
from shiphold.suite.schema.harness import HarnessKeys

_CALL = (
    *("--print", "--output-format=stream-json", "--verbose"),
    "--permission-mode=bypassPermissions",
    *("--setting-sources=user", "--strict-mcp-config"),  # and so none of the repository's
    "--disallowedTools=WebSearch,WebFetch",
)
_ENV = {
    "ANTHROPIC_BASE_URL": ENDPOINT,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_SETTINGS = {"env": {"CLAUDE_CODE_MAX_RETRIES": str(RETRIES)}}
_NO_MODEL = "<synthetic>"


class Claude(Cli):
    PACKAGE = "@anthropic-ai/claude-code"
    MAKERS_API = "https://api.anthropic.com"
    KEY_VARIABLE = "ANTHROPIC_API_KEY"
    LIMITS = ("max_turns", "max_budget_usd")
    BILLS_WHOLE_SESSION = True

    @staticmethod
    def start(program: str, keys: HarnessKeys, resumes: bool) -> Command:
        own = options(
            model=keys.model, max_turns=keys.max_turns, max_budget_usd=keys.max_budget_usd
        )
        files = {
            ".claude/settings.json": json.dumps(overlaid(_SETTINGS, keys.settings)),
            ".claude/CLAUDE.md": f"@{WORK}/CLAUDE.md\n",  # which goes with a repository's settings
        }
        argv = [program, *_CALL, *own, *["--continue"] * resumes]
        return Command(argv, env=_ENV, home_files=files)

    def read(self, event: Json) -> None:
        match event:
            case {"type": "assistant"}:
                self._read_answer(event["message"])
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in (block for block in blocks if block["type"] == "tool_result"):
                    is_error = bool(block.get("is_error"))
                    self.returned(block["tool_use_id"], block.get("content"), is_error=is_error)
            case {"type": "system", "subtype": "api_retry"}:
                refusal = refused(event.get("error_status"), f"API error: {event.get('error')}")
                self.waits(event["retry_delay_ms"] / 1000, refusal)
            case {"type": "result"}:
                self.ending = _ending(event)
                self.text = "" if event["is_error"] else event["result"]
                self.bills = [self._bill(*each) for each in event["modelUsage"].items()]

    def _read_answer(self, message: Json) -> None:
        if message["model"] != _NO_MODEL:
            self.models.add(convert(message["model"], str))
        for block in message["content"]:
            if block["type"] in ("tool_use", "server_tool_use"):
                self.called(block["id"], block["name"], block["input"])

    def _bill(self, asked_for: str, counted: Json) -> Bill:
        """For a gateway's alias, it guesses a price."""
        is_guess = counted.get("costBasis", "unknown") == "unknown"
        return Bill(
            names=[asked_for, *self.models] if len(self.models) == 1 else [asked_for],
            input=counted["inputTokens"] + counted["cacheCreationInputTokens"],
            cached=counted["cacheReadInputTokens"],
            output=counted["outputTokens"],
            cache_written=counted["cacheCreationInputTokens"],
            cache_written_1h=counted.get("cacheCreationEphemeral1hInputTokens", 0),
            cost_usd=None if is_guess else counted["costUSD"],
        )


def _ending(result: Json) -> Reply:
    message = str(result.get("result") or "; ".join(result.get("errors", [result["subtype"]])))
    if result["subtype"] in ("error_max_turns", "error_max_budget_usd"):
        return failed(Outcome.BUDGET_EXCEEDED, message)
    if result["subtype"] != "success":
        return failed(Outcome.CRASHED, message)
    # An error of the API is a "success" too.
    return refused(result.get("api_error_status"), message) if result["is_error"] else Reply()
