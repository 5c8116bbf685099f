"""The kinds of agent. Each is imported only when a suite uses it."""

from pkgutil import resolve_name

from shiphold.agents.base import Agent
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec

_KINDS = {
    "python": "shiphold.agents.python:PythonAgent",
    "command": "shiphold.agents.command:CommandAgent",
    "http": "shiphold.agents.http:HttpAgent",
    "llm": "shiphold.agents.llm:LlmAgent",
    "harness": "shiphold.agents.harness.agent:HarnessAgent",
}
_HOSTED = "shiphold.agents.hosted:HostedAgent"
_BOXED = "shiphold.agents.boxed_command:BoxedCommand"


def build_agent(spec: AgentSpec, workspace: Workspace) -> Agent:
    """Raises ValueError, with a sentence for the user, when the agent cannot work."""
    kind = _HOSTED if spec.python and workspace.redirect else _KINDS[spec.kind]
    if spec.command and spec.box:
        kind = _BOXED
    agent: Agent = resolve_name(kind)(spec, workspace)
    return agent
