"""The conditions of a run, and how today's differ from those that it started under."""

from collections.abc import Iterator
from hashlib import blake2b
from os.path import relpath
from pathlib import Path

from shiphold import values
from shiphold.checks.grader import Grader
from shiphold.records.manifest import Code, Conditions, Policy, VariantInfo
from shiphold.records.results import CaseInfo
from shiphold.runner.rig import Entrant, Rig
from shiphold.suite.schema import Case, RepeatRange
from shiphold.vcs.git import read_checkout
from shiphold.wording import some


def conditions_of(rig: Rig, baseline: str | None, run: Path) -> Conditions:
    settings = rig.suite.settings
    repeats = RepeatRange() if settings.repeats is None else settings.repeats
    return Conditions(
        policy=Policy.of(settings),
        baseline=baseline,
        repeats=f"exactly {repeats}" if isinstance(repeats, int) else f"at least {repeats.min}",
        timeout=settings.timeout,
        max_attempts=settings.max_attempts,
        hooks=values.fingerprint((settings.hooks, settings.shared_world)),
        variants={name: _variant_info(entrant) for name, entrant in rig.entrants.items()},
        code=_code(rig, run),
        cases={str(case.id): case_info(case, rig.grader) for case in rig.suite.cases},
    )


def case_info(case: Case, grader: Grader) -> CaseInfo:
    given = values.fingerprint((case.input, case.followups, case.state))
    return CaseInfo(case.category, given, grader.fingerprint(case))


def differences(then: Conditions, now: Conditions, folder: Path) -> Iterator[str]:
    """Each way in which carrying on would mix two things in one run."""
    for name in ("policy", "repeats", "timeout", "max_attempts", "hooks"):
        if getattr(then, name) != getattr(now, name):
            yield f"the suite's {name} changed"
    for name, variant in then.variants.items():
        if variant.definition != now.variants[name].definition:
            yield f"the agent, model or params of variant {name} changed"
    if edited := [name for name, was in then.code.files.items() if _hash(folder / name) != was]:
        yield f"the agent's code changed: {some(edited)}"
    elif then.code.tracked is not None and then.code.tracked != now.code.tracked:
        yield "tracked files of the repository changed"
    yield from _case_differences(then.cases, now.cases)


def _case_differences(then: dict[str, CaseInfo], now: dict[str, CaseInfo]) -> Iterator[str]:
    both = [case for case in then if case in now]
    changes = {
        "cases were removed": [case for case in then if case not in now],
        "cases were added": [case for case in now if case not in then],
        "the input of cases changed": [c for c in both if then[c].input != now[c].input],
        "the checks of cases changed (shiphold regrade applies them to the run)": [
            c for c in both if then[c].checks != now[c].checks
        ],
    }
    yield from (f"{change}: {some(cases)}" for change, cases in changes.items() if cases)


def _variant_info(entrant: Entrant) -> VariantInfo:
    spec = entrant.spec
    model = entrant.variant.model or (spec.llm.model if spec.llm else None)
    return VariantInfo(spec.kind, model, values.fingerprint(entrant.variant))


def _code(rig: Rig, run: Path) -> Code:
    folder = rig.suite.folder
    files = {Path(relpath(file, folder)).as_posix(): _hash(file) for file in rig.code_files}
    # The suite and its checks have hashes of their own, and runs are no part of the agent.
    eval_files = {file.as_posix() for file in (*rig.suite.files, *rig.grader.files)}
    inside_run = run.resolve().as_posix() + "/"
    checkout = read_checkout(
        folder,
        lambda path: path in eval_files or path.startswith(inside_run) or "/.shiphold/" in path,
    )
    if checkout is None:
        return Code(None, None, None, files)
    return Code(checkout.commit, checkout.dirty, checkout.tracked, files)


def _hash(file: Path) -> str:
    return blake2b(file.read_bytes(), digest_size=8).hexdigest() if file.is_file() else "missing"
