import json

import pytest

import shiphold
from tests.runner.scratch import attempts, commit_all, git, run, write_suite

TALKER = """
    def answer(n):
        if n == 0:
            raise ValueError("private words")
        calls = [{"name": "private", "args": {"private": 1}, "result": "private"}]
        return Reply("private words", tool_calls=calls, model_ids=["small-1-0102"])
"""


def manifest(project):
    return json.loads((project.folder / "run/manifest.json").read_text())


def test_what_git_would_commit_of_a_run_holds_no_agent_text(project):
    write_suite(project, TALKER)
    run(project)
    shiphold.regrade(project.folder / "run")
    commit_all(project)
    tracked = git(project, "ls-files", "run").split()
    assert tracked == ["run/grades.jsonl", "run/manifest.json", "run/outcomes.jsonl"]
    assert not any("private" in (project.folder / name).read_text() for name in tracked)
    for name in ("transcripts", "failures"):
        assert "private words" in (project.folder / f"run/raw/{name}.jsonl").read_text()


@pytest.mark.parametrize("dirty", [False, True])
def test_the_manifest_records_the_conditions(project, dirty):
    write_suite(project, TALKER, seed=7, variants=[{"name": "main", "model": "small-1"}])
    project.write("prompt.txt", "Be kind.")
    commit_all(project)
    project.write("prompt.txt", "Be brief." if dirty else "Be kind.")
    run(project)
    conditions = manifest(project)["conditions"]
    variant = conditions["variants"]["main"]
    code = variant["code"]
    assert (manifest(project)["format"], conditions["policy"]["seed"]) == ("shiphold/run@1", 7)
    assert (code["commit"], code["dirty"]) == (git(project, "rev-parse", "HEAD").strip(), dirty)
    assert (variant["model"], variant["models_seen"]) == ("small-1", ["small-1-0102"])


def test_a_new_run_never_writes_over_an_old_one(project):
    write_suite(project, TALKER)
    run(project)
    before = attempts(project)
    with pytest.raises(shiphold.InputError, match="there is a run here already"):
        run(project)
    assert attempts(project) == before
