"""The Codex CLI. It names no model in its output, and counts tokens only when it ends well."""

import json
import re

from shiphold.agents.harness.bills import Bill
from shiphold.agents.harness.cli import RETRIES, Cli, options, refused
from shiphold.exchange import Reply
from shiphold.llm.wire import Json, overlaid
from shiphold.sandbox.boxes.box import ENDPOINT, Command
from shiphold.suite.schema.harness import HarnessKeys

_CALL = (
    *("exec", "--json", "--skip-git-repo-check"),
    "--dangerously-bypass-approvals-and-sandbox",  # its own, which is for use outside one
)
_GATEWAY = {
    "name": "gateway",
    "base_url": f"{ENDPOINT}/v1",
    "env_key": "OPENAI_API_KEY",
    "wire_api": "responses",
    "request_max_retries": RETRIES,
    "stream_max_retries": RETRIES,
}
_SETTINGS = {
    "model_provider": "gateway",
    "model_providers": {"gateway": _GATEWAY},
    "web_search": "disabled",
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "features": {"plugins": False, "apps": False},
}
_NO_TOOLS = ("agent_message", "reasoning", "error")  # an error item is a warning
_OF_THE_RESULT = ("id", "type", "status", "exit_code", "aggregated_output", "result", "error")
_STATUS = re.compile(r"\bstatus:? (\d{3})\b")


class Codex(Cli):
    PACKAGE = "@openai/codex"
    MAKERS_API = "https://api.openai.com"
    KEY_VARIABLE = "OPENAI_API_KEY"
    BILLS_WHOLE_SESSION = True

    @staticmethod
    def start(program: str, keys: HarnessKeys, resumes: bool) -> Command:
        config = "\n".join(_pairs(overlaid(_SETTINGS, keys.settings)))
        own = [*options(model=keys.model), *["--strict-config"] * bool(keys.settings)]
        argv = [program, *_CALL, *own, *["resume", "--last"] * resumes, "-"]
        return Command(argv, home_files={".codex/config.toml": config})

    def read(self, event: Json) -> None:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message"} as item}:
                self.text = item["text"]
            case {"type": "item.started" | "item.completed"}:
                if event["item"]["type"] not in _NO_TOOLS:
                    self._read_tool(event["item"], has_ended=event["type"] == "item.completed")
            case {"type": "turn.completed"}:
                self.ending, self.bills = Reply(), [_bill(event["usage"])]
            case {"type": "turn.failed"}:
                self.ending = _refusal(event["error"]["message"])
            case {"type": "error"}:  # it does not say how long it will wait
                self.retrying = _refusal(event["message"])

    def _read_tool(self, item: Json, *, has_ended: bool) -> None:
        if item["type"] == "mcp_tool_call":
            self.called(item["id"], item["tool"], item["arguments"])
        else:
            args = {key: value for key, value in item.items() if key not in _OF_THE_RESULT}
            self.called(item["id"], item["type"], args)
        if has_ended:
            result = item.get("error") or item.get("result", item.get("aggregated_output"))
            self.returned(item["id"], result, is_error=item.get("status") in ("failed", "declined"))


def _refusal(message: str) -> Reply:
    status = _STATUS.search(message)
    return refused(int(status[1]) if status else None, message)


def _bill(usage: Json) -> Bill:
    return Bill(
        input=usage["input_tokens"] - usage["cached_input_tokens"],
        cached=usage["cached_input_tokens"],
        output=usage["output_tokens"],
        cache_written=usage.get("cache_write_input_tokens", 0),
    )


def _pairs(table: Json) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items()]


def _toml(value: object) -> str:
    if value is None:
        raise ValueError(
            "`settings` become TOML for codex, and TOML has no null. Leave the key out"
        )
    if isinstance(value, dict):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
