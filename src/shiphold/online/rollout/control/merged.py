"""Reads what people merged: the rollout file, and the scorecard that it names."""

import os
import posixpath
from hashlib import sha256

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.online.rollout.control.state import Home, Merged
from shiphold.online.rollout.offline import offline_problem, shipped
from shiphold.online.rollout.plan import load_rollout
from shiphold.online.rollout.schema import ForgeSettings, RolloutFile
from shiphold.records.ledger import write_whole
from shiphold.vcs.forge import Forge
from shiphold.vcs.pull_requests import Branch

_COPY = "merged.yaml"


def branch_of(settings: ForgeSettings) -> Branch:
    if not os.environ.get(settings.token_env, "").strip():
        raise InputError("the variable that `control.forge.token_env` names holds no token. Set it")
    return Branch(Forge(settings.url, settings.repository, settings.token_env), settings.branch)


def follow(home: Home, branch: Branch) -> None:
    """A file that is gone or broken exposes nobody: its author may have meant to stop."""
    known = home.state.merged
    seen = Merged(commit=branch.tip(), path=home.control.forge.path)
    if known and (known.commit, known.path) == (seen.commit, seen.path) and known.stamp:
        return
    try:
        settings = _settings(home, branch.read(seen.path, seen.commit))
    except InputError as error:
        place = f"{home.control.forge.branch}:{seen.path}"
        problem = str(error).replace(str(home.folder / _COPY), place)
        last = known.settings if known else None
        home.update(merged=replace(seen, settings=last, problem=problem))
    else:
        _take(home, branch, replace(seen, settings=settings), settings.offline)


def _settings(home: Home, content: bytes | None) -> RolloutFile:
    copy = home.folder / _COPY
    if content is None:
        raise InputError("there is no such file. Merge it, or correct `control.forge.path`", copy)
    write_whole(copy, content)
    if (merged := load_rollout(copy)).name != home.local.name:
        names = f"`{merged.name}`, and the controller's file `{home.local.name}`"
        raise InputError(f"this names the rollout {names}. Update the controller's file", copy)
    if not merged.settings.candidate:
        raise InputError("there is no `candidate`. Name the variant that shipped offline", copy)
    return merged.settings


def _take(home: Home, branch: Branch, merged: Merged, offline: str) -> None:
    path = posixpath.normpath(posixpath.join(posixpath.dirname(merged.path), offline))
    is_inside = not path.startswith(("/", "../"))
    scorecard = (branch.read(path, merged.commit) if is_inside else None) or b""
    problem: str | None = f"the branch has no offline scorecard at {path}. Commit it"
    with home.locked():
        write_whole(home.scorecard, scorecard)
        if scorecard and (rollout := home.rollout(merged)):
            problem = offline_problem(rollout)
            merged = replace(merged, stamp="" if problem else shipped(rollout))
        problem = problem and problem.replace(str(home.scorecard), path)
        home.update(
            merged=replace(merged, scorecard=sha256(scorecard).hexdigest(), problem=problem)
        )
