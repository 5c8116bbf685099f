"""`shiphold init --ci`: which suites get workflows, and what their owner should do next."""

from collections.abc import Iterator, Sequence
from os.path import relpath
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.design import choose_repeats
from shiphold.gating.options import Options
from shiphold.planning.margin import recommend_margin
from shiphold.suite.load import load_suite, looks_like_a_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.starter import starter_for_ci, write_new
from shiphold.suite.starter_workflows import INSTALL_VARIABLE, Workflows
from shiphold.vcs.git import Repository
from shiphold.wording import count

_FOR_ROUNDS = 0.9
"""The share of a cap that a night's rounds may take. The rest is for retries."""


def set_up(
    folder: Path, max_agent_calls: int, action: str | None, install: str | None
) -> tuple[list[Path], list[str]]:
    """The files that were written, and the next steps."""
    repository = Repository.require(folder)
    root = Path(relpath(repository.root))
    workflows = Workflows(root, repository.main_branches(), max_agent_calls, action, install)
    names = Repository(folder).matching("*.yaml", "*.yml", "*.json") if folder.is_dir() else []
    found = filter(looks_like_a_suite, (folder / name for name in names))
    texts: dict[Path, str] = {}
    if not (suites := [load_suite(path) for path in found]):
        texts, suite = _new_starter(folder, max_agent_calls)
        suites = [suite]
    texts |= workflows.texts(suites, _nightly_repeats(workflows, suites))
    steps = list(_steps(workflows, suites))
    write_new(texts)
    return list(texts), steps


def _new_starter(folder: Path, max_agent_calls: int) -> tuple[dict[Path, str], Suite]:
    """Its files, and the suite that they will be. It is tried elsewhere, to find its margin."""
    with TemporaryDirectory() as scratch:
        write_new(starter_for_ci(Path(scratch), max_agent_calls, None))
        suite = load_suite(Path(scratch, "suite.yaml"))
        margin = recommend_margin(suite, max_agent_calls)
    if margin is None:
        raise InputError(
            f"{count(max_agent_calls, 'call')} settle nothing. Raise --max-agent-calls"
        )
    path = folder / "suite.yaml"
    settings = replace(suite.settings, gate=replace(suite.settings.gate, max_pass_drop=margin))
    placed = replace(suite, path=path, files=(path.resolve(),), settings=settings)
    return starter_for_ci(folder, max_agent_calls, margin), placed


def _nightly_repeats(workflows: Workflows, suites: Sequence[Suite]) -> int | None:
    """Fewer rounds where the usual ones do not fit, since a run that meets its cap is a hold."""
    fewer = []
    for suite in (each for each in suites if each.settings.layer != "golden"):
        calls = int(_FOR_ROUNDS * workflows.cap_for(suite, suites))
        rounds = calls // (len(suite.cases) * len(suite.variants))
        if rounds < choose_repeats("run", suite, Options()).max:
            fewer.append(max(1, rounds))
    return min(fewer, default=None)


def _steps(workflows: Workflows, suites: Sequence[Suite]) -> Iterator[str]:
    for suite in suites:
        yield from _on_budget(suite, workflows.cap_for(suite, suites))
        if suite.settings.layer != "golden" and suite.settings.threshold is None:
            yield f"Give {suite.path} a `threshold`: at night there is no baseline to fall behind."
    yield "The margin assumes a very noisy agent. After a run, `shiphold plan` can narrow it."
    if workflows.action is None and workflows.install is None:
        yield (
            f"Set the repository variable {INSTALL_VARIABLE} to the path or URL that pip can "
            "install shiphold from, such as git+https://HOST/OWNER/shiphold@COMMIT."
        )
    yield "In the workflows, install what your agent needs and pass its keys."
    yield "Commit these files to the main branch. The next pull request is gated against it."


def _on_budget(suite: Suite, cap: int) -> Iterator[str]:
    """A wider margin is a looser policy, so it is only ever proposed."""
    calls, now = count(cap, "agent call"), suite.settings.gate.max_pass_drop
    if (margin := recommend_margin(suite, cap)) is None:
        yield f"{suite.path} is capped at {calls}, too few to settle any margin. Raise the cap."
    elif margin > now:
        yield (
            f"{suite.path} is capped at {calls}, so its margin of {now:g} will often end in a "
            f"hold. Raise the cap, or set this under its `gate:`\n      max_pass_drop: {margin:g}"
        )
