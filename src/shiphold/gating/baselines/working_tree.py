"""A suite's variants and conditions as they are on disk, without loading any agent."""

from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.records.manifest import Code, Conditions, VariantInfo
from shiphold.runner.conditions import agent_differences, conditions_with, variant_info
from shiphold.runner.eval_files import entry_files, eval_files, hash_of, name_of
from shiphold.runner.identity import changed_since, code_on_disk, untracked_code
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Variant


class WorkingTree:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        with Workspace(suite.folder) as workspace:
            self.grader = Grader(suite, workspace, "cached")

    @cached_property
    def conditions(self) -> Conditions:
        suite = self.suite
        code = code_on_disk(suite, eval_files(suite, self.grader.files))
        builds = {each.name: build_of(each, code, suite.folder) for each in suite.variants}
        return conditions_with(suite, self.grader, None, builds)

    def untracked(self) -> list[str]:
        return untracked_code(self.suite, eval_files(self.suite, self.grader.files))

    def changed_since(self, commit: str) -> list[str]:
        return changed_since(commit, self.suite, eval_files(self.suite, self.grader.files))

    def differences(self, then: VariantInfo, variant: str) -> dict[str, str]:
        return differences_on_disk(then, self.conditions.variants[variant], self.suite.folder)

    def variant_that_is(self, build: VariantInfo) -> str | None:
        return next((v for v in self.conditions.variants if not self.differences(build, v)), None)


def build_of(variant: Variant, code: Code, folder: Path) -> VariantInfo:
    assert variant.agent is not None, "loading gives every variant an agent"
    files = {name_of(file, folder): hash_of(file) for file in entry_files(variant.agent, folder)}
    return variant_info(variant, variant.agent, replace(code, files=files))


def differences_on_disk(then: VariantInfo, now: VariantInfo, folder: Path) -> dict[str, str]:
    """Every file that `then` was loaded from is read again, from `folder`."""
    files = {name: hash_of(folder / name) for name in then.code.files}
    return agent_differences(then, replace(now, code=replace(now.code, files=files)))
