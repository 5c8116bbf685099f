"""The conditions of a run, and how today's differ from those that it started under."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from shiphold import values
from shiphold.checks.grader import Grader
from shiphold.records.manifest import Code, Conditions, Policy, SimulatorInfo, VariantInfo
from shiphold.records.results import CaseInfo
from shiphold.runner.eval_files import eval_files, hash_of
from shiphold.runner.identity import code_on_disk
from shiphold.runner.rig import Rig
from shiphold.runner.users.prompt import info_of
from shiphold.suite.loaded import Suite
from shiphold.suite.repo_files import check_hash, start_hash
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.suite_file import Case, RepeatRange, Variant
from shiphold.wording import some

TRACKED_CHANGED = "tracked files of the repository changed"


def conditions_of(rig: Rig, baseline: str | None, elsewhere: Mapping[str, Code]) -> Conditions:
    """`elsewhere` has the code of each variant that is not the working tree's."""
    here = code_on_disk(rig.suite, eval_files(rig.suite, rig.grader.files))
    variants = {
        name: variant_info(e.variant, e.spec, replace(elsewhere.get(name, here), files=e.files))
        for name, e in rig.entrants.items()
    }
    return conditions_with(rig.suite, rig.grader, baseline, variants)


def conditions_with(
    suite: Suite, grader: Grader, baseline: str | None, variants: dict[str, VariantInfo]
) -> Conditions:
    settings = suite.settings
    repeats = RepeatRange() if settings.repeats is None else settings.repeats
    return Conditions(
        policy=Policy.of(settings),
        baseline=baseline,
        repeats=f"exactly {repeats}" if isinstance(repeats, int) else f"at least {repeats.min}",
        timeout=settings.timeout,
        max_attempts=settings.max_attempts,
        hooks=values.fingerprint((settings.hooks, settings.shared_world)),
        variants=variants,
        cases={str(case.id): case_info(case, grader) for case in suite.cases},
        judges=grader.judges,
        simulator=info_of(suite.simulator) if suite.simulator else None,
    )


def case_info(case: Case, grader: Grader) -> CaseInfo:
    checks = grader.fingerprint(case)
    return CaseInfo(
        case.category,
        input_hash(case),
        values.fingerprint((checks, check_hash(case.repo))) if case.repo else checks,
        case.set,
        case.holdout,
        expected_hash(case),
    )


def input_hash(case: Case) -> str:
    of_repo = [start_hash(case.repo)] if case.repo else []
    others = *of_repo, *case.fakes, *filter(None, [case.user])
    return values.fingerprint((case.input, case.followups, case.state, *others))


def expected_hash(case: Case) -> str:
    expect = None if case.expect is UNSET else case.expect
    return values.fingerprint((expect, case.wordings, case.checks))


def agent_differences(then: VariantInfo, now: VariantInfo) -> dict[str, str]:
    """A sentence for each of "agent", "model", "params" and "code" that differs."""
    models = (info.model or "none" for info in (then, now))
    found = {
        "agent": then.definition != now.definition and "the suite's `agent:` changed",
        "model": then.model != now.model and "the model changed from {} to {}".format(*models),
        "params": then.params != now.params and "the params changed",
        "code": _code_difference(then.code, now.code.tracked, now.code.files),
    }
    return {kind: sentence for kind, sentence in found.items() if sentence}


def simulator_difference(then: SimulatorInfo | None, now: SimulatorInfo | None) -> str | None:
    """A run without one has no case that needs one, so it goes with any."""
    if then and now and then.name != now.name:
        return f"the simulator changed from {then.name} to {now.name}"
    if then and now and then.fingerprint != now.fingerprint:
        return f"the model or settings of the simulator {now.name} changed"
    return None


def version_id(info: VariantInfo) -> str:
    """A hash of the agent. Loaded files are its last resort, since other variants add to them."""
    code = info.code.tracked or info.code.files
    return values.fingerprint((info.definition, info.model, info.params, code))


def differences(then: Conditions, now: Conditions, folder: Path, fixed: bool) -> Iterator[str]:
    """Each way in which carrying on would mix two things. A `fixed` baseline is a commit's."""
    for name in ("policy", "repeats", "timeout", "max_attempts", "hooks"):
        if getattr(then, name) != getattr(now, name):
            yield f"the suite's {name} changed"
    for name, was in then.variants.items():
        today = now.variants[name]
        if agent_differences(was, today).keys() - {"code"}:
            yield f"the agent, model or params of variant {name} changed"
        if fixed and then.baseline in (name, None):
            continue
        on_disk = {file: hash_of(folder / file) for file in was.code.files}
        if difference := _code_difference(was.code, today.code.tracked, on_disk):
            yield difference
    yield from filter(None, [simulator_difference(then.simulator, now.simulator)])
    yield from _case_differences(then.cases, now.cases)


def _code_difference(then: Code, tracked: str | None, files: Mapping[str, str]) -> str | None:
    # Which files are loaded depends on the other variants of a run, so only shared ones are told.
    if edited := [name for name, was in then.files.items() if files.get(name, was) != was]:
        return f"the agent's code changed: {some(edited)}"
    return TRACKED_CHANGED if then.tracked != tracked else None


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


def variant_info(variant: Variant, spec: AgentSpec, code: Code) -> VariantInfo:
    spec, own_model = spec.model_apart()
    definition, params = values.fingerprint(spec), values.fingerprint(variant.params)
    return VariantInfo(spec.kind, variant.model or own_model, definition, params, code)
