"""`init --from`: a first suite, and what the traffic shows of the agent."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from shiphold import values
from shiphold.drafting.design import draft_design
from shiphold.drafting.drafts import SIZE, Drafts, draft_tasks
from shiphold.drafting.folder import to_yaml
from shiphold.drafting.survey import Survey
from shiphold.drafting.tools import Effect
from shiphold.records.evidence.trust_folder import SUFFIX, TrustFolder
from shiphold.records.privacy.redact import Redactor
from shiphold.records.traffic.trace import Trace
from shiphold.suite.load import load_suite
from shiphold.suite.schema.declared import Category
from shiphold.suite.starter import require_new, schema_text, template, write_new
from shiphold.trust.cases.coverage import Cell, situation_cells
from shiphold.trust.traffic.store import (
    import_exports,
    sourced_traces,
    stored_traces,
    sweep_imports,
)
from shiphold.trust.traffic.sweep import Sweep

_MOST_VALUES = 50
"""Of one condition on one day."""
_TO_CONFIRM = """
# Drafts: correct each, and delete its mark. The inventory also takes `channels`, `instructions`,
# and for each tool the names of the variables that hold its credentials, never their values.
"""


class Change(Struct, frozen=True):
    day: date
    what: str
    before: str
    after: str


class Timeline(Struct, frozen=True):
    volume: dict[date, int]
    """Traces on each day that had any."""
    changes: list[Change]
    watched: list[str]
    """The conditions that the traces record."""

    @property
    def stable_days(self) -> list[date]:
        """Those since the last change. Its own day may have had both."""
        days = [day for day in self.volume if not self.changes or day > self.changes[-1].day]
        return days if self.watched else []


class Discovery(Struct, frozen=True):
    sweep: Sweep
    timeline: Timeline
    effects: dict[str, Effect]
    categories: dict[str, Category]
    drafts: Drafts
    situations: list[Cell]


def start_from(
    folder: Path,
    exports: Sequence[Path],
    page_of: Callable[[Discovery], str],
    *,
    pairs: Sequence[str] = (),
    changes: Sequence[str] = (),
) -> tuple[list[Path], Drafts]:
    """The files that were written, the suite first, and its cases.

    A trust folder in place of the exports stands for what it has imported, and names the suite.
    """
    is_imported = [export.suffix for export in exports] == [SUFFIX]
    suite = exports[0].with_suffix(".yaml") if is_imported else folder / "suite.yaml"
    files = [suite, suite.with_name("discovery.md"), suite.with_name("suite.schema.json")]
    _, page, schema = files
    require_new(files)
    sweep = sweep_imports(suite) if is_imported else import_exports(suite, exports, pairs=pairs)
    trust = TrustFolder.of(suite)
    redact = Redactor(trust).redact
    survey = Survey(partial(sourced_traces, trust, sweep.imports), changes, SIZE, 0)
    categories = survey.categories(redact)
    text = template("from_traffic.yaml") + to_yaml({"categories": categories})
    write_new({suite: text, schema: schema_text()})
    drafts = draft_tasks(suite, trust, survey, survey.choose(by_share=False), "error_finding")
    timeline = _timeline_of(stored_traces(trust, sweep.imports), redact)
    effects = {redact(name): survey.tools.effect(name) for name in survey.tool_names}
    situations: list[Cell] = []
    if drafts.added:
        situations += situation_cells(loaded := load_suite(suite))
        design = draft_design(loaded, stored_traces(trust, sweep.imports), effects, redact)
        with suite.open("a", encoding="utf-8") as file:
            file.write(_TO_CONFIRM + to_yaml(design))
    write_new({page: page_of(Discovery(sweep, timeline, effects, categories, drafts, situations))})
    return files, drafts


def _timeline_of(traces: Iterable[Trace], redact: Callable[[str], str]) -> Timeline:
    """A condition changes when most of a day's traces have another value than before."""
    volume: Counter[date] = Counter()
    seen: dict[str, dict[date, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for trace in traces:
        if trace.started:
            volume[day := trace.started.date()] += 1
            for what, value in _conditions(trace):
                counts = seen[what][day]
                counts[value if value in counts or len(counts) < _MOST_VALUES else ""] += 1
    usual = {what: list(_usual(days)) for what, days in seen.items()}
    changes = [
        Change(day, what, redact(before), redact(after))
        for what, days in usual.items()
        for (_, before), (day, after) in pairwise(days)
        if before != after
    ]
    watched = [what for what, days in usual.items() if days]
    return Timeline(dict(sorted(volume.items())), sorted(changes, key=lambda c: c.day), watched)


def _conditions(trace: Trace) -> Iterator[tuple[str, str]]:
    found = {
        "version": trace.version,
        "release": trace.release,
        "model": ", ".join(sorted(trace.models)),
        # A prompt that holds today's date is the same prompt tomorrow.
        "system prompt": trace.system and values.fingerprint(re.sub(r"\d", "", trace.system))[:6],
    }
    return ((what, value) for what, value in found.items() if value)


def _usual(days: dict[date, Counter[str]]) -> Iterator[tuple[date, str]]:
    for day, counts in sorted(days.items()):
        [(value, number)] = counts.most_common(1)
        if value and number * 2 > counts.total():
            yield day, value
