"""`shiphold init --ci`: the workflows for a repository's suites, and what to do next."""

import json
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from os.path import relpath
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.design import choose_repeats, has_served_baseline
from shiphold.gating.options import Options
from shiphold.planning.build import plan
from shiphold.planning.margin import HOLDS, recommend_margin
from shiphold.planning.model import Plan
from shiphold.suite.load import load_suite, looks_like_a_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.starter import starter_for_ci, template, write_new
from shiphold.vcs.action_job import NO_COMMIT
from shiphold.vcs.git import Repository
from shiphold.wording import count

_INSTALL_VARIABLE = "SHIPHOLD_INSTALL"
_LOCAL_ACTION = ".github/actions/shiphold"
_NEXT_INPUT = "\n" + " " * 10
_NOISY = "The margin assumes a very noisy agent. After a run, `shiphold plan` can narrow it."
_FOR_ROUNDS = 0.9
"""The share of a cap that a night's rounds may take. The rest is for retries."""


class _Template(Template):
    delimiter = "%"  # a workflow has its own use for $


class Sources(Struct, frozen=True):
    """Where a job finds the Action and shiphold. With no `action`, the repository gets a copy."""

    action: str | None
    install: str | None

    def __post_init__(self) -> None:
        if self.action and not re.fullmatch(r"\w[\w.-]*/[\w./-]+@[\w./-]+", self.action):
            raise InputError("--action takes OWNER/REPO@REF")
        if self.install and "/" not in self.install:
            raise InputError("--install takes a path or a URL: shiphold is not published by name")
        if self.install and re.search(r"https?://[^/@]*:[^/@]*@", self.install):
            raise InputError("--install would put a password in a workflow. Use a secret there")

    def seen_from(self, root: Path) -> "Sources":
        """A runner has only the repository, and has it at another place."""
        path = re.sub(r"^(git\+)?file://", "", self.install or "")
        if not path or "://" in path:
            return self
        place = Path(relpath((root / Path(path).expanduser()).resolve(), root))
        if ".." in place.parts:
            raise InputError(
                f"--install names {path}, which is outside the repository, so a runner will not "
                "have it. Give a git URL, or the path from the repository's root of a folder or "
                "wheel that you commit"
            )
        return replace(self, install=f"./{place.as_posix()}")


class _Job(Struct, frozen=True):
    """The suites of one workflow."""

    suites: Sequence[Suite]
    cap: int
    is_slow: bool
    by_urls: bool
    """Whether the suites' own variants are compared, with no commit as the baseline."""
    suffix: str
    """Tells it from another workflow of the same layers."""

    def file(self, root: Path, branches: Sequence[str], sources: Sources) -> tuple[Path, str]:
        rounds = self._nightly_rounds()
        fewer = f"args: ${{{{ github.event_name != 'push' && '--repeats {rounds}' || '' }}}}"
        text = _Template(template("slow.yml" if self.is_slow else "pull_request.yml")).substitute(
            action=sources.action or f"./{_LOCAL_ACTION}",
            suffix=self.suffix,
            branches=json.dumps(list(branches)),
            python=f"{sys.version_info.major}.{sys.version_info.minor}",
            nightly=f"{_NEXT_INPUT}{fewer}" if rounds else "",
            inputs=_NEXT_INPUT.join(self._inputs(root, sources)),
        )
        name = f"shiphold{'-slow' * self.is_slow}{self.suffix}.yml"
        return root / ".github" / "workflows" / name, text

    def _nightly_rounds(self) -> int | None:
        """Fewer where the usual rounds do not fit, since a run that meets its cap is a hold."""
        fewer = []
        for suite in self.suites:
            rounds = int(_FOR_ROUNDS * self.cap) // (len(suite.cases) * len(suite.variants))
            if rounds < choose_repeats("run", suite, Options()).max:
                fewer.append(max(1, rounds))
        return min(fewer, default=None)

    def _inputs(self, root: Path, sources: Sources) -> Iterator[str]:
        if self.suffix and not self.is_slow:
            yield f"key: gate{self.suffix}"
        if self.by_urls:
            yield f"against: {NO_COMMIT} # deploy the candidate to its URL before this step"
        yield "suites: |"
        for suite in self.suites:
            yield f"  {shlex.quote(Path(relpath(suite.files[0], root.resolve())).as_posix())}"
        if any(suite.settings.max_agent_calls != self.cap for suite in self.suites):
            yield f"max-agent-calls: {self.cap}"
        yield f"calls-per-rerun: {self.cap}"
        if sources.install:
            yield f"install: {json.dumps(sources.install)}"
        elif not sources.action:
            yield f"install: ${{{{ vars.{_INSTALL_VARIABLE} }}}}"

    def advice(self) -> Iterator[str]:
        for suite in self.suites:
            if has_served_baseline(suite) and not self.by_urls:
                yield (
                    f"{suite.path} has one URL, so its gate will be refused. Give it a variant "
                    f"with each version's URL, and its job `against: {NO_COMMIT}`."
                )
            against = None if self.by_urls else "HEAD"
            planned = plan(suite.path, against=against, max_agent_calls=self.cap)
            if planned.unchanged.hold > HOLDS:
                yield self._on_margin(suite, planned)
                if not planned.basis:
                    yield _NOISY
            if self.is_slow and suite.settings.threshold is None:
                yield f"Give {suite.path} a `threshold`: at night it has no baseline."

    def _on_margin(self, suite: Suite, planned: Plan) -> str:
        """A wider margin is a looser policy, so it is only ever proposed."""
        basis = planned.basis
        by = f", going by {count(len(basis.sources), 'earlier run')}," if basis else ""
        said = (
            f"{suite.path} is capped at {count(self.cap, 'agent call')}, so{by} its margin of "
            f"{planned.margin:g} will often end in a hold. {_to_keep_margin(planned, self.cap)}"
        )
        if (wider := planned.recommended_margin) is None:
            return f"{said} This cap is too low to settle any margin."
        return f"{said} Or set this under its `gate:`\n      max_pass_drop: {wider:g}"


def _to_keep_margin(planned: Plan, cap: int) -> str:
    if (needed := planned.needed) is None:
        return "No cap alone would settle it: see `shiphold plan`."
    limits = {
        f"the cap to {needed.agent_calls}": needed.agent_calls > cap,
        f"`repeats.max` to {needed.rounds}": needed.rounds > planned.repeats.max,
        "`max_cost_usd`": planned.caps.max_cost_usd
        and (needed.cost_usd or 0) > planned.caps.max_cost_usd,
    }
    too_low = " and ".join(limit for limit, is_low in limits.items() if is_low)
    return f"To keep it, raise {too_low or 'the cap'}."


def set_up_ci(folder: Path, max_agent_calls: int, sources: Sources) -> tuple[list[Path], list[str]]:
    """Write workflows for the folder's suites, or a new one. Returns the files and next steps."""
    repository = Repository.require(folder)
    root, sources = Path(relpath(repository.root)), sources.seen_from(repository.root.resolve())
    names = Repository(folder).matching("*.yaml", "*.yml", "*.json") if folder.is_dir() else []
    found = filter(looks_like_a_suite, (folder / name for name in names))
    suites = [load_suite(path) for path in found]
    texts, suites = ({}, suites) if suites else _new_starter(folder, max_agent_calls)
    jobs = list(_jobs(suites, max_agent_calls))
    advice = [_NOISY] if texts else dict.fromkeys(line for job in jobs for line in job.advice())
    texts |= dict(job.file(root, repository.main_branches(), sources) for job in jobs)
    if not sources.action:
        texts[root / _LOCAL_ACTION / "action.yml"] = template("action.yml")
    write_new(texts)
    return list(texts), [*advice, *_next_steps(sources, jobs)]


def _jobs(suites: Sequence[Suite], max_agent_calls: int) -> Iterator[_Job]:
    """A job has one cap for all its suites, so it takes the lowest and raises nobody's."""
    for is_slow in (False, True):
        alike = [suite for suite in suites if (suite.settings.layer != "golden") == is_slow]
        for by_urls in (False, True):
            if group := [suite for suite in alike if _compares_urls(suite) == by_urls]:
                caps = filter(None, (suite.settings.max_agent_calls for suite in group))
                suffix = "-http" if by_urls and len(group) < len(alike) else ""
                yield _Job(group, min([max_agent_calls, *caps]), is_slow, by_urls, suffix)


def _compares_urls(suite: Suite) -> bool:
    return has_served_baseline(suite) and len(suite.variants) > 1


def _new_starter(folder: Path, calls: int) -> tuple[dict[Path, str], list[Suite]]:
    """Its files, and the suite that they will be. It is loaded elsewhere, to find its margin."""
    with TemporaryDirectory() as scratch:
        write_new(starter_for_ci(Path(scratch), calls, None))
        suite = load_suite(Path(scratch, "suite.yaml"))
        if (margin := recommend_margin(suite, calls)) is None:
            raise InputError(f"{count(calls, 'call')} settle nothing. Raise --max-agent-calls")
    placed = replace(suite, files=((folder / "suite.yaml").resolve(),))
    return starter_for_ci(folder, calls, margin), [placed]


def _next_steps(sources: Sources, jobs: Sequence[_Job]) -> Iterator[str]:
    if not (sources.action or sources.install):
        yield (
            f"Set the repository variable {_INSTALL_VARIABLE} to the path or URL that pip can "
            "install shiphold from, such as git+https://HOST/OWNER/shiphold@COMMIT."
        )
    yield "In the workflows, install what your agent needs and pass its keys."
    if any(job.by_urls for job in jobs):
        yield "Where variants are URLs, have the job deploy the commit to the candidate's first."
    yield "Commit these files to the main branch. The next pull request is gated against it."
