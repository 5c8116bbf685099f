"""A job of the Action: its inputs, its base commit, and where its trials go."""

import os
import re
import shlex
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.folder import RUNS, RunFolder
from shiphold.records.manifest import Manifest
from shiphold.suite.schema.fields import Positive
from shiphold.vcs.comment import require_key
from shiphold.vcs.event import Event, read_event
from shiphold.vcs.git import Repository, configured

_CLONE = Repository(Path())
NO_COMMIT = "none"
"""As the input `against`, it has each suite's own variants compared."""


class Inputs(Struct, frozen=True, rename="kebab"):
    """Each step is given those that it needs, as `SHIPHOLD_NAME`."""

    key: str
    suites: str = ""
    command: Literal["gate", "run"] = "gate"
    comment: bool = True
    upload: Literal["results", "raw", "none"] = "results"
    against: str = ""
    args: str = ""
    max_agent_calls: Positive | None = None
    calls_per_rerun: Positive | None = None
    max_repeats: Positive | None = None


@dataclass(frozen=True)
class Job:
    inputs: Inputs
    event: Event
    run_id: str
    attempt: int
    scratch: Path

    @classmethod
    def of_runner(cls) -> "Job":
        inputs = _read_inputs()
        scratch = Path(os.environ["RUNNER_TEMP"], f"shiphold-{require_key(inputs.key)}")
        attempt = int(os.environ.get("GITHUB_RUN_ATTEMPT") or 1)
        return cls(inputs, read_event(), os.environ["GITHUB_RUN_ID"], attempt, scratch)

    @cached_property
    def base(self) -> str:
        """The commit whose trials a later gate could reuse. A plain run has only its own."""
        if self.inputs.command == "run":
            return _CLONE.git("rev-parse", "HEAD").strip()
        if self.inputs.against == NO_COMMIT:
            return NO_COMMIT
        # In a shallow clone, only the commit's own text still names its parents.
        headers = _CLONE.git("cat-file", "commit", "HEAD").partition("\n\n")[0]
        parents = re.findall(r"^parent (\w+)$", headers, re.MULTILINE)
        ref = self.inputs.against or self.event.base(parents)
        return _CLONE.commit_of(ref) or _fetch(ref)

    @cached_property
    def out(self) -> Path:
        """Named for the files, not the commit: an empty commit buys no second throw of the dice."""
        inputs, tree = self.inputs, _CLONE.git("rev-parse", "HEAD^{tree}")
        occasion = self.run_id if inputs.command == "run" else None
        identity = [self.base, tree, inputs.suites, inputs.args, occasion]
        return RUNS / f"{inputs.key}-{values.fingerprint(identity)}"

    def cache_keys(self) -> dict[str, str]:
        """A cache cannot be changed, so each attempt saves a new one and restores the newest."""
        same_base = f"shiphold-{self.inputs.key}-{self.base}-"
        same_evidence = f"{same_base}{self.out.name}-"
        return {
            "same-base": same_evidence if self.base == NO_COMMIT else same_base,
            "same-evidence": same_evidence,
            "this-attempt": f"{same_evidence}{self.run_id}-{self.attempt}",
        }

    def arguments(self) -> list[str]:
        """Those of `shiphold`, less the reports to write."""
        inputs = self.inputs
        baseline = ["--against", self.base, "--baseline-run", "latest"]
        ceilings = {"--max-agent-calls": self._cap(), "--max-repeats": inputs.max_repeats}
        return [
            inputs.command,
            *_words(inputs.suites, "suites"),
            *(baseline if inputs.command == "gate" and self.base != NO_COMMIT else ()),
            *("--out", str(self.out), "--resume-or-start", "--retry-errors"),
            *(f"{flag}={value}" for flag, value in ceilings.items() if value),
            *_words(inputs.args, "args"),
        ]

    def _cap(self) -> int | None:
        """A rerun adds calls only where the cap is what stopped a run."""
        asked, more = self.inputs.max_agent_calls, self.inputs.calls_per_rerun
        caps = [(run.caps.max_agent_calls or 0, run.stop) for run in self._earlier_runs()]
        spent = [cap for cap, stop in caps if stop and stop.code == "max_agent_calls"]
        if more and spent and self.attempt > 1:
            return max(asked or 0, max(spent) + more)
        return asked and max([asked, *(cap for cap, _ in caps)])

    def _earlier_runs(self) -> list[Manifest]:
        return [RunFolder(file.parent).manifest() for file in self.out.rglob("manifest.json")]


def _fetch(ref: str) -> str:
    """With the job's token, since a checkout that runs an agent should keep no credentials."""
    login = {}
    if token := os.environ.get("SHIPHOLD_TOKEN"):
        key = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
        basic = b64encode(f"x-access-token:{token}".encode()).decode()
        # The empty one drops a header that the checkout did keep, since two would be refused.
        login = configured([(key, ""), (key, f"Authorization: Basic {basic}")])
    depth = ["--depth=1"] if _CLONE.is_shallow() else []
    _CLONE.git("fetch", "--no-tags", *depth, "--", "origin", ref, env=login)
    return _CLONE.git("rev-parse", "FETCH_HEAD^{commit}").strip()


def _read_inputs() -> Inputs:
    given = {
        field.encode_name: value
        for field in msgspec.structs.fields(Inputs)
        if (value := os.environ.get(f"SHIPHOLD_{field.name.upper()}", "").strip())
    }
    try:
        return msgspec.convert(given, Inputs, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"the Action's inputs: {error}".replace("`$.", "`")) from None


def _words(text: str, name: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"the input `{name}` cannot be split into words: {error}") from None
