"""A suite as it is today, beside its runs and its evidence on trust."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.errors import InputError, ShipholdError
from shiphold.gating.baselines.sides import STORED, UNNAMED, WORKING_TREE
from shiphold.gating.baselines.working_tree import differences_on_disk
from shiphold.gating.declarations import declared_by
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run, rewritten
from shiphold.gating.existing.replays import replays_among
from shiphold.gating.existing.sources import subject_of
from shiphold.overview.folder import from_here
from shiphold.records.audit import AuditLog
from shiphold.records.evidence.labels import Ledgers
from shiphold.records.evidence.trust import Trust
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.folder import RUNS
from shiphold.records.manifest import Caps, Manifest, VariantInfo, now
from shiphold.records.registry.releases import Releases
from shiphold.records.table import Table
from shiphold.release.drift.series import Check, Series
from shiphold.release.proposal import PRODUCTION
from shiphold.runner.conditions import agent_differences, conditions_with, variant_info
from shiphold.runner.eval_files import eval_files, hash_of
from shiphold.runner.identity import code_on_disk
from shiphold.runner.users.prompt import info_of
from shiphold.sandbox.workspace import Workspace
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard, Verdict
from shiphold.scorecard.subject import FINISHED, ONCE, Subject
from shiphold.scorecard.trust.model import Safeguard
from shiphold.scorecard.trust.safeguards import Facts, safeguards_of
from shiphold.scorecard.views import Views, views_of
from shiphold.suite.loaded import Suite
from shiphold.suite.select import Selection
from shiphold.trust.people.opinions import Opinion, read_book
from shiphold.trust.people.review import Review
from shiphold.trust.people.trials import Pool
from shiphold.version import __version__


class Today:
    """`runs` are the suite's own, newest first. Its checks are loaded, and its agent is not."""

    def __init__(self, suite: Suite, runs: Sequence[Run], compared: Mapping[Path, Verdict]) -> None:
        self._compared, self._gated = compared, dict[Path, Verdict | None]()
        self.suite, self.runs, self.trust = suite, runs, Trust.of(suite.path)
        with Workspace(suite.folder) as workspace:
            grader = Grader(suite, workspace, "cached")
        self.code = code_on_disk(suite, eval_files(suite, grader.files))
        variants = {v.name: variant_info(v, v.agent, self.code) for v in suite.variants if v.agent}
        self.conditions = conditions_with(suite, grader, None, variants)
        self.cases, self.is_replay = self.conditions.cases, bool(replays_among(variants))
        self.is_url = any(info.kind == "http" for info in variants.values())
        tried = [run for run in runs if not is_skipped(run) and self._has_our_kind_of_agent(run)]
        plays = any(case.user for case in suite.cases)
        self.simulators = {s.name: info_of(s) for s in suite.settings.simulators if plays}
        self.latest = self._latest_of(tried)
        self.finished = [run for run in tried if run.manifest.stop and run.manifest.stop.planned]
        self.was_gated = any(run.manifest.command == "gate" for run in self.finished)

    def command(self, verb: str, *more: str) -> str:
        return f"shiphold {verb} {shlex.join([str(self.suite.path), *more])}"

    def on_trials(self, verb: str, *more: str) -> str:
        """A command that reads the suite's runs, and finds by itself only those in one folder."""
        paths = [r.folder.path for r in self.finished[::-1] if r.folder.transcripts_file.exists()]
        is_usual = all(path.is_relative_to(RUNS) for path in paths)
        return self.command(verb, *(() if is_usual else map(str, paths)), *more)

    @cached_property
    def baseline(self) -> list[tuple[Run, list[str]]]:
        """Runs, each with the cases for which it is the newest. Held and blocked ones come last."""
        found, left = [], {case: info.input for case, info in self.cases.items()}
        for run in self._accepted_first():
            then = run.manifest.conditions.cases
            cases = [case for case in then if case in left and left[case] == then[case].input]
            if cases and self.own_variants(run):
                found.append((run, cases))
                for case in cases:
                    del left[case]
            if not left:
                break
        return found

    def _accepted_first(self) -> Iterator[Run]:
        yield from (run for run in self.finished if not self.refusal(run))
        yield from filter(self.refusal, self.finished)

    def refusal(self, run: Run) -> Verdict | None:
        """The hold or block that today's baseline variant got in this run, as a candidate.

        A run that was compared with nothing does not lift a block of its version.
        """
        if len(self.conditions.variants) > 1 or self.is_released(run):
            return None
        verdict = self._verdict_in(run) or ("block" if self.blocker_of(run) else None)
        return None if verdict == "ship" else verdict

    def blocker_of(self, run: Run) -> Run | None:
        """The run that blocked this one's version, unless a later one shipped it."""
        build = None if self.is_released(run) else self.build_in(run)
        for other in self.finished:
            is_same = build and (its := self.build_in(other)) and not agent_differences(its, build)
            if is_same and (verdict := self._verdict_in(other)) in ("ship", "block"):
                return other if verdict == "block" else None
        return None

    def is_blocked(self, commit: str) -> bool:
        codes = ((run, build.code) for run in self.finished if (build := self.build_in(run)))
        runs = (run for run, code in codes if code.commit == commit and not code.dirty)
        return any(map(self.blocker_of, runs))

    def build_in(self, run: Run) -> VariantInfo | None:
        """What today's baseline variant was in that run."""
        name = self.own_variants(run).get(self.suite.baseline)
        return run.manifest.conditions.variants[name] if name else None

    @cached_property
    def production(self) -> VariantInfo | None:
        """What that alias points to."""
        if AuditLog(self.suite.path).folder.is_dir():
            with suppress(ShipholdError, OSError):  # `promote` says what is wrong with the registry
                version = Releases(self.suite.path).current(PRODUCTION)
                return version.build if version else None
        return None

    @cached_property
    def drift_alarm(self) -> Check | None:
        """The check that raised an alarm which still stands."""
        with suppress(InputError, OSError):  # no reference is pinned, or `drift` says what is wrong
            return next((each for each in Series.of(self.suite.path).checks if each.alarm), None)
        return None

    def is_released(self, run: Run) -> bool:
        """Whether the run's only version is in production, which overrules its verdict."""
        build = self.build_in(run) if len(self.conditions.variants) == 1 else None
        return bool(build and self.production and not agent_differences(self.production, build))

    @cached_property
    def unreleased(self) -> list[str]:
        """The candidates that `gate --against @production` would compare with it."""
        if (released := self.production) is None or self.is_replay:
            return []
        variants, folder = self.conditions.variants, self.suite.folder
        others = [
            name for name, now in variants.items() if differences_on_disk(released, now, folder)
        ]
        is_at_hand = len(others) < len(variants) or (self.code.commit and not self.is_url)
        return [
            n for n in others if is_at_hand and (n != self.suite.baseline or len(variants) == 1)
        ]

    def _verdict_in(self, run: Run) -> Verdict | None:
        if run.manifest.conditions.baseline in (None, *self.own_variants(run).values()):
            return self._compared.get(from_here(run.folder.path))
        if run.folder.path not in self._gated:
            card = self.card if run is self.latest else score(subject_of(run.folder, run.manifest))
            self._gated[run.folder.path] = card.verdict if card else None
        return self._gated[run.folder.path]

    @cached_property
    def measured(self) -> set[str]:
        """The cases of which the baseline has a graded trial."""
        found = set()
        for run, cases in self.baseline:
            subject = self._subject if run is self.latest else subject_of(run.folder, run.manifest)
            for name in self.own_variants(run).values():
                graded = subject.table.variants[name].tally().graded
                found |= {*cases} & {*subject.named(graded > 0)}
        return found

    def own_variants(self, run: Run) -> dict[str, str]:
        """From the name of each of today's variants that took part to its name in the run."""
        then = run.manifest.conditions
        borrowed = then.baseline if run.manifest.against or then.baseline == STORED else None
        names = {UNNAMED if n == WORKING_TREE else n: n for n in then.variants if n != borrowed}
        return {ours: theirs for ours, theirs in names.items() if ours in self.conditions.variants}

    def agent_changes(self, run: Run, variant: str) -> dict[str, str]:
        """A sentence for each kind of difference between the variant then and now."""
        then, today = Build.of(run.manifest, self.own_variants(run)[variant]), self.conditions
        on_disk = {name: hash_of(self.suite.folder / name) for name in then.agent.code.files}
        agent = replace(today.variants[variant], code=replace(self.code, files=on_disk))
        simulator = self.simulators.get(simulator_of(run))
        return then.differences(Build(agent, today.timeout, today.hooks, simulator))

    def has_our_cases(self, run: Run) -> bool:
        then = run.manifest.conditions.cases
        return then.keys() == self.cases.keys() and not rewritten(then, self.cases)

    @cached_property
    def card(self) -> Scorecard | None:
        """That of the latest run."""
        return score(self._subject) if self.latest else None

    @cached_property
    def views(self) -> Views:
        """What a scorecard of today's suite would see. The latest trials count if cases match."""
        same = self.latest if self.latest and self.has_our_cases(self.latest) else None
        manifest = Manifest(
            shiphold=__version__,
            command="run",
            suite=self.suite.name,
            suite_file=str(self.suite.path),
            started=now(),
            stop=self._subject.stop if self.latest else FINISHED,
            selection=Selection(),
            repeats=ONCE,
            caps=Caps(),
            declared=declared_by(self.suite),
            free_screens=same.manifest.free_screens if same else None,
            conditions=self.conditions,
        )
        table = (
            self._subject.table if same else Table((), self.cases, judges=self.conditions.judges)
        )
        return views_of(Subject.of_run(manifest, table, None, self.trust))

    @cached_property
    def unmet(self) -> dict[str, Safeguard]:
        variants, comparisons = (
            (self.card.variants, self.card.comparisons) if self.card else ({}, [])
        )
        found = safeguards_of(Facts(self.views, variants, comparisons))
        return {each.name: each for each in found if each.status == "unmet"}

    @cached_property
    def stale_agreement(self) -> list[str]:
        """Why the agreement on record no longer speaks for the suite."""
        if (was := self.trust.agreement) is None:
            return []
        judges = filter(None, (each.earned for each in self.views.standings.values()))
        declared = self.views.headline.declared
        return was.changes_since(self.trust.labels, self.cases, judges, declared, is_whole=True)

    @cached_property
    def review(self) -> Review:
        return Review(self.suite, Pool(self.suite, ()))

    @cached_property
    def opinions(self) -> list[Opinion]:
        """What people have said of trials of today's cases."""
        said = read_book(Ledgers(TrustFolder.of(self.suite.path))).opinions.values()
        return [o for o in said if (c := self.cases.get(o.first.case)) and c.input == o.first.input]

    def _latest_of(self, runs: Sequence[Run]) -> Run | None:
        """The newest. With several simulators, the worst verdict among the newest of each."""
        newest = {simulator_of(run): run for run in reversed(runs)}
        rivals = [run for run in runs if simulator_of(run) in self.simulators]
        rivals = [run for run in rivals if newest[simulator_of(run)] is run]
        return max(rivals, key=_severity) if rivals[1:] else next(iter(runs), None)

    def _has_our_kind_of_agent(self, run: Run) -> bool:
        """A replay is no baseline for a live agent."""
        return bool(replays_among(run.manifest.conditions.variants)) == self.is_replay

    @cached_property
    def _subject(self) -> Subject:
        assert self.latest is not None
        return subject_of(self.latest.folder, self.latest.manifest)


def simulator_of(run: Run) -> str:
    return simulator.name if (simulator := run.manifest.conditions.simulator) else ""


def _severity(run: Run) -> tuple[bool, bool]:
    verdict = score(subject_of(run.folder, run.manifest)).verdict
    return verdict == "block", verdict == "hold"


def is_skipped(run: Run) -> bool:
    """A gate that found the agent unchanged makes no trials."""
    return run.manifest.stop is not None and run.manifest.stop.code == "unchanged"
