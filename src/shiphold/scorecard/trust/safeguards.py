"""The conditions that claims need. An unmet one withholds a claim, and never helps a ship."""

import math
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shiphold.records.manifest import Declared
from shiphold.scorecard.figures import quality_gap
from shiphold.scorecard.model import Comparison, VariantScore
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.trust.judges import accuracy, calibrate_command
from shiphold.scorecard.trust.model import Safeguard, Validity
from shiphold.scorecard.views import Views
from shiphold.suite.select import Selection
from shiphold.wording import count, percent, some

Found = tuple[bool | None, str]
"""Whether the condition holds, or None where it does not apply; and what was seen."""


@dataclass(frozen=True)
class Facts:
    views: Views
    variants: dict[str, VariantScore]
    comparisons: Sequence[Comparison]

    @property
    def subject(self) -> Subject:
        return self.views.headline

    @property
    def declared(self) -> Declared:
        return self.subject.declared


def _conditions_recorded(facts: Facts) -> Found:
    if facts.subject.manifests:
        return True, "the models, the code and the repeats are in the run's manifest"
    return False, "a results file does not say which models and code made it"


def _repeated_trials(facts: Facts) -> Found:
    if not (fewest := min((len(each.pass_pow_k) for each in facts.variants.values()), default=0)):
        return None, "a variant has no graded trial in the headline"
    if fewest == 1:
        return False, "a case has only one graded trial"
    return True, f"every graded case has at least {count(fewest, 'trial')}"


def _judges_calibrated(facts: Facts) -> Found:
    if not (standings := facts.views.standings):
        return None, "no check is a judge"
    lacking = [f"{name}: {s.shortfalls[0]}" for name, s in standings.items() if s.shortfalls]
    return not lacking, "; ".join(lacking) or f"calibrated: {some([*standings])}"


def _judge_family(facts: Facts) -> Found:
    families = sorted({info.family or "unknown" for info in facts.subject.judges.values()})
    of_judges = f". The judges are of the family {some(families)}" if families else ""
    return None, f"no result here is pairwise, which is refused within one family{of_judges}"


def _coverage_source(facts: Facts) -> Found:
    return not (gap := facts.declared.coverage_gap), gap or "the list has an outside source"


def _quality_set(facts: Facts) -> Found:
    gap = quality_gap(facts.subject)
    return not gap, gap or "the quality-estimate set is weighted by the categories' shares"


def _paired_comparison(facts: Facts) -> Found:
    if not facts.comparisons:
        return None, "nothing is compared"
    codes = ("cases_rewritten", "cases_missing")
    gaps = [r.message for each in facts.comparisons for r in each.reasons if r.code in codes]
    return not gaps, gaps[0] if gaps else "both sides ran the same cases, and are paired by case"


def _screened(subject: Subject) -> int:
    free = (each.free_screens.cases for each in subject.manifests if each.free_screens)
    return max([len(subject.screens), *free])


def _cases_screened(facts: Facts) -> Found:
    subject = facts.subject
    if unsound := subject.left_out.unsound_cases:
        return False, f"{count(len(unsound), 'case')} failed: {some(unsound)}"
    screened, cases = _screened(subject), len(subject.ids)
    return (
        screened >= cases,
        f"{screened:,} of {count(cases, 'case')} were screened, and none failed",
    )


def _simulators_apart(facts: Facts) -> Found:
    names = sorted({s.name for run in facts.subject.manifests if (s := run.conditions.simulator)})
    if not names:
        return None, "no user is simulated"
    return len(names) == 1, f"the results are those of the simulated user {some(names)}"


def _no_self_report(facts: Facts) -> Found:
    screens = facts.subject.screens.values()
    if trusting := sorted({check for screen in screens for check in screen.trusting_checks}):
        return False, f"{some(trusting)} passed an agent that only claimed success"
    if not _screened(facts.subject):
        return False, "no check has been tried on a false claim of success"
    return True, "no screened case passed an agent that only claimed success"


def _no_hidden_trade(facts: Facts) -> Found:
    if not facts.comparisons:
        return None, "nothing is compared"
    if trades := [each.candidate for each in facts.comparisons if each.change == "trade"]:
        return False, f"{some(trades)} gained while breaking a limit or a budget"
    return True, "no gain came with a broken limit or budget"


def _data_traced(facts: Facts) -> Found:
    if not facts.subject.manifests:
        return False, "a results file does not say what its cases were"
    if cases := facts.declared.untraced_cases:
        return False, f"{some(cases)} cite an import that no manifest lists"
    return True, "every case is in the suite's files, and every import that one cites is listed"


def _attempts_recorded(facts: Facts) -> Found:
    if not facts.subject.manifests:
        return False, "a results file may lack its retries and failures"
    if facts.subject.stop.code == "interrupted":
        return False, "the run broke off, so attempts that were in flight are missing"
    return True, "every attempt is logged, and no operational failure is scored as a wrong answer"


def _people_agree(facts: Facts) -> Found:
    trust, cases = facts.subject.trust, facts.subject.cases
    if (agreement := trust.agreement) is None:
        return False, "the suite has not been compared with people's labels"
    judges = filter(None, (each.earned for each in facts.views.standings.values()))
    is_whole = any(run.selection == Selection() for run in facts.subject.manifests)
    changes = agreement.changes_since(
        trust.labels, cases, judges, facts.declared, is_whole=is_whole
    )
    if changes:
        return False, f"since agreement was measured, {' and '.join(changes)}"
    if agreement.shortfalls:
        return False, "; ".join(agreement.shortfalls)
    catch, clean = (
        percent(e.value or 0) for e in (agreement.catch_rate, agreement.clean_pass_rate)
    )
    labelled = count(agreement.labelled, "labelled trial")
    return True, f"on {labelled} it catches {catch} of failures and passes {clean} of good ones"


_RUN = "shiphold run {suite}"
_SCREEN = "shiphold cases screen {suite}"
_SAFEGUARDS: tuple[tuple[Callable[[Facts], Found], str, str], ...] = (
    (_conditions_recorded, "that the results can be made again", _RUN),
    (_repeated_trials, "any claim on single cases or flakiness", f"{_RUN} --repeats 5"),
    (_judges_calibrated, "the judge's part in the headline", "{calibrate}"),
    (_judge_family, "a pairwise result", "choose a judge of another model family"),
    (_coverage_source, "coverage", "shiphold cases coverage {suite}"),
    (_quality_set, "quality", "shiphold cases allocate {suite}"),
    (_paired_comparison, "a ship", "shiphold gate {suite}"),
    (_cases_screened, "that a pass means a right answer", _SCREEN),
    (_simulators_apart, "one score over all simulators", "shiphold report RUN, for each run"),
    (_no_self_report, "that the checks look at what was done", _SCREEN),
    (_no_hidden_trade, "better", "meet the limit or change it, then shiphold gate {suite}"),
    (_data_traced, "where the cases come from", "shiphold import EXPORT --suite {suite}"),
    (_attempts_recorded, "that the error rates and costs are whole", _RUN),
    (_people_agree, "validated", "shiphold review {suite}, then shiphold agreement {suite}"),
)


def safeguards_of(facts: Facts) -> list[Safeguard]:
    suite = shlex.quote(str(facts.subject.trust.suite_file or "SUITE"))
    words = {"suite": suite, "calibrate": calibrate_command(facts.subject)}

    def apply(test: Callable[[Facts], Found], claim: str, step: str) -> Safeguard:
        name, (holds, found) = test.__name__.lstrip("_"), test(facts)
        if holds is False:
            return Safeguard(name, "unmet", found, claim, step.format_map(words))
        return Safeguard(name, "met" if holds else "not_applicable", found)

    return [apply(*each) for each in _SAFEGUARDS]


def validated_of(facts: Facts) -> list[str]:
    """The categories that clear their floors in an agreement that speaks for these results."""
    agreement, (agrees, _) = facts.subject.trust.agreement, _people_agree(facts)
    return [*agreement.validated] if agreement and agrees else []


def validity_of(views: Views) -> Validity:
    subject = views.headline
    screened = _screened(subject)
    cases = 1 - len(subject.left_out.unsound_cases) / screened if screened else None
    simulator = subject.manifests[-1].conditions.simulator if subject.manifests else None
    stages = [cases]
    stages += [simulator.validity] if simulator else []
    stages += [accuracy(views)] if any(each.counts for each in views.standings.values()) else []
    known = [stage for stage in stages if stage is not None]
    compounded = math.prod(known) if len(known) == len(stages) else None
    return Validity(cases, simulator.validity if simulator else None, accuracy(views), compounded)
