"""From the options of a new run, or the manifest of an earlier one, to who takes part."""

from collections.abc import Sequence
from contextlib import ExitStack

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.gating import design
from shiphold.gating.baselines.checkout import Checkout, repository_of
from shiphold.gating.baselines.sides import STORED, UNNAMED, WORKING_TREE, Sides, Skip, Stage
from shiphold.gating.options import Options
from shiphold.records.manifest import Command, GitBaseline, Manifest
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Variant
from shiphold.vcs.git_export import require_commit


def git_baseline(command: Command, suite: Suite, options: Options) -> GitBaseline | None:
    if options.against is None:
        return None
    if command == "run" and not options.drift:
        raise InputError("`run` compares nothing, so it takes no --against. Use `gate`")
    if not options.against:
        raise InputError("--against is empty. Give a branch, a tag or a commit")
    commit = require_commit(repository_of(suite), options.against)
    return GitBaseline(options.against, commit, options.baseline, how_built(suite))


def how_built(suite: Suite) -> str:
    return values.fingerprint(suite.settings.against)


class Casting:
    """`whole` is the suite with all its cases, and `suite` has those that are to run."""

    def __init__(self, whole: Suite, suite: Suite, options: Options, exits: ExitStack) -> None:
        self._whole, self._suite, self._options, self._exits = whole, suite, options, exits
        self._stage = Stage(suite, exits, patient=options.drift == "check")

    def new(self, command: Command, source: GitBaseline | None) -> Sides:
        suite, options = self._suite, self._options
        if source and command == "run":
            return self._alone(source)
        if source:
            candidates = design.choose_candidates(suite, options)
            design.require_population(suite, len(candidates))
            were_chosen = options.candidate or options.variant or options.matrix
            skip = Skip.IF_LIKE_BASELINE if were_chosen else Skip.IF_AS_THEY_WERE
            return self._against(source, candidates, options.matrix, skip)
        if command == "gate" and options.baseline_run and len(suite.variants) == 1:
            design.require_population(suite, 1)
            return self._with_twin(*design.choose_candidates(suite, options))
        baseline, variants = design.choose_variants(command, suite, options)
        if baseline:
            design.require_population(suite, len(variants) - 1)
        return self._stage.of_suite(variants, baseline)

    def again(self, run: Manifest) -> Sides:
        suite, baseline = self._suite, run.conditions.baseline
        others = [name for name in run.conditions.variants if name != baseline]
        known = {variant.name for variant in suite.variants}
        if run.against and baseline is None:
            return self._alone(run.against)
        if run.against:
            names = [UNNAMED if n == WORKING_TREE and n not in known else n for n in others]
            was_skipped = run.stop is not None and run.stop.code == "unchanged"
            skip = Skip.IF_AS_THEY_WERE if was_skipped else Skip.NEVER
            return self._against(run.against, design.find_variants(suite, names), run.matrix, skip)
        if baseline == STORED and STORED not in known:
            return self._with_twin(design.find_variants(suite, others)[0])
        variants = design.find_variants(suite, list(run.conditions.variants))
        return self._stage.of_suite(variants, baseline)

    def _with_twin(self, variant: Variant) -> Sides:
        if variant.name == STORED:
            raise InputError(f"`{STORED}` names a stored baseline. Rename it", self._suite.path)
        return self._stage.with_twin(variant)

    def _alone(self, source: GitBaseline) -> Sides:
        checkout = Checkout(self._whole, source, self._exits)
        return self._stage.alone(
            checkout, checkout.read(self._options.given(self._whole.path), False)
        )

    def _against(
        self, source: GitBaseline, candidates: Sequence[Variant], matrix: bool, skip: Skip
    ) -> Sides:
        checkout = Checkout(self._whole, source, self._exits)
        was = checkout.read(self._options.given(self._whole.path), matrix)
        if [variant.name for variant in self._suite.variants] == [UNNAMED]:
            candidates = [replace(candidates[0], name=WORKING_TREE)]
        return self._stage.against(checkout, was, candidates, skip)
