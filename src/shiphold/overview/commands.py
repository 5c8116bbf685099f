"""Chooses the command that would renew a result, given the suite, its runs and git."""

import shlex

from shiphold.gating.existing.parts import Run
from shiphold.overview.today import Today, is_skipped
from shiphold.records.writer import unused_folder
from shiphold.release.proposal import PRODUCTION
from shiphold.runner.eval_files import entry_files, name_of
from shiphold.trust.judges.status import statuses
from shiphold.vcs.git import Repository


def judge_command(today: Today, name: str) -> str:
    """Calibrating, if that could give another result, and otherwise labelling."""
    if statuses(today.suite)[name].needs_labels:
        return today.on_trials("review", "--judges")
    return today.command("judge calibrate", "--judge", name)


def run_command(today: Today) -> str:
    """A gate, wherever there is something to compare with."""
    if today.is_replay:
        return today.command("run")
    if today.unreleased:
        return today.command("gate", "--against", f"@{PRODUCTION}")
    if today.suite.variants[1:]:
        return today.command("gate")
    if today.production and today.code.commit and not today.is_url:  # it is the working tree
        return today.command("run")
    last = today.baseline[0][0] if today.baseline else None
    changes = today.agent_changes(last, today.suite.baseline) if last else {}
    if last and changes.keys() == {"code"} and _was_discarded(today, last):
        return today.command("run")
    if (changes or not last) and (ref := _earlier_commit(today, last)):
        return today.command("gate", "--against", ref)
    if last and changes and today.has_our_cases(last) and not today.blocker_of(last):
        old, new = str(last.folder.path), str(unused_folder(None).path)
        side = f"--baseline={today.own_variants(last)[today.suite.baseline]}"
        variables = (f"--variable={kind}" for kind in changes)
        compare = shlex.join(["shiphold", "compare", old, new, side, *variables])
        return f"{today.command('run', '--out', new)} && {compare}"
    return today.command("run")


def _was_discarded(today: Today, run: Run) -> bool:
    """Whether the code is back at the commit that the run's edit was gated against."""
    against = run.manifest.against
    return against is not None and against.commit == today.code.commit and not today.code.dirty


def _earlier_commit(today: Today, last: Run | None) -> str | None:
    """One that holds the suite and another agent, never a blocked one. A URL's is in none."""
    repository = Repository.around(today.suite.folder)
    if not repository or today.is_url or any(map(is_skipped, today.runs[:1])):
        return None
    behind = (_commit_behind(today, run, repository) for run in (last, *today.finished) if run)
    refs = behind if last else ["HEAD"] if today.code.dirty else []
    commits = ((ref, repository.commit_of(ref)) for ref in refs if ref)
    ref, commit = next((c for c in commits if not today.is_blocked(c[1] or "")), (None, None))
    agent = today.suite.variants[0].agent
    files = [today.suite.files[0], *(entry_files(agent, today.suite.folder) if agent else ())]
    needed = {name_of(file, repository.root) for file in files}
    return ref if commit and needed <= repository.files_at(commit).keys() else None


def _commit_behind(today: Today, run: Run, repository: Repository) -> str | None:
    """A name such as `HEAD~1` may since have moved to a version that was blocked."""
    if against := run.manifest.against:
        has_moved = repository.commit_of(against.ref) != against.commit
        return against.commit[:12] if has_moved else against.ref
    build = today.build_in(run)
    return build.code.commit[:12] if build and build.code.commit else None
