"""Chooses the command that would renew a result, given the suite, its runs and git."""

import shlex

from shiphold.gating.baselines.alias import ALIAS
from shiphold.gating.existing.parts import Run
from shiphold.overview.today import Today, is_skipped
from shiphold.records.evidence.calibration import STALE
from shiphold.records.writer import unused_folder
from shiphold.runner.eval_files import entry_files, name_of
from shiphold.trust.judges.status import statuses
from shiphold.vcs.git import Repository


def judge_command(today: Today, name: str) -> str:
    """Calibrating, if that could give another result, and otherwise labelling."""
    judge = statuses(today.suite)[name]
    labels, last = judge.passes + judge.fails, judge.calibration
    is_stale = last and STALE in last.shortfalls
    if is_stale or (labels and not (last and last.shortfalls and last.labels == labels)):
        return today.command("judge calibrate", "--judge", name)
    return today.on_trials("review")


def run_command(today: Today) -> str:
    """A gate, wherever there is something to compare with."""
    if today.is_replay:
        return today.command("run")
    if today.suite.variants[1:]:
        return today.command("gate")
    last = today.baseline[0][0] if today.baseline else None
    changes = today.agent_changes(last, today.suite.baseline) if last else {}
    if (changes or not last) and (ref := _earlier_commit(today, last)):
        return today.command("gate", "--against", ref)
    if last and changes and today.has_our_cases(last):
        old, new = str(last.folder.path), str(unused_folder(None).path)
        side = f"--baseline={today.own_variants(last)[today.suite.baseline]}"
        variables = (f"--variable={kind}" for kind in changes)
        compare = shlex.join(["shiphold", "compare", old, new, side, *variables])
        return f"{today.command('run', '--out', new)} && {compare}"
    return today.command("run")


def _earlier_commit(today: Today, last: Run | None) -> str | None:
    """One that holds the suite and an agent other than today's. A URL's agent is in none."""
    repository = Repository.around(today.suite.folder)
    if not repository or today.is_url or any(map(is_skipped, today.runs[:1])):
        return None
    ref = _commit_behind(today, last) if last else "HEAD" if today.code.dirty else None
    commit = ref and repository.commit_of(ref)
    agent = today.suite.variants[0].agent
    files = [today.suite.files[0], *(entry_files(agent, today.suite.folder) if agent else ())]
    needed = {name_of(file, repository.root) for file in files}
    return ref if commit and needed <= repository.files_at(commit).keys() else None


def _commit_behind(today: Today, run: Run) -> str | None:
    if against := run.manifest.against:
        return against.commit[:12] if ALIAS.fullmatch(against.ref) else against.ref
    code = run.manifest.conditions.variants[today.own_variants(run)[today.suite.baseline]].code
    return code.commit and code.commit[:12]
