"""A first suite, from nothing but an export."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from shiphold.drafting.declaring import categories_of
from shiphold.drafting.discovery import Timeline, timeline_of
from shiphold.drafting.tools import Effect
from shiphold.drafting.traffic import SIZE, Drafts, draft_tasks, survey_of
from shiphold.drafting.yaml_text import to_yaml
from shiphold.records.evidence.trust_folder import SUFFIX, TrustFolder
from shiphold.records.privacy.redact import Redactor
from shiphold.suite.editor import schema_text
from shiphold.suite.schema.declared import Category
from shiphold.suite.starter import require_new, template, write_new
from shiphold.trust.traffic.importing import import_exports, sweep_imports
from shiphold.trust.traffic.store import sourced_traces, stored_traces
from shiphold.trust.traffic.sweep import Sweep


class Discovery(Struct, frozen=True):
    sweep: Sweep
    timeline: Timeline
    effects: dict[str, Effect]
    categories: dict[str, Category]
    drafts: Drafts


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
    survey = survey_of(partial(sourced_traces, trust, sweep.imports), changes, SIZE, 0)
    categories = categories_of(survey, redact)
    text = template("from_traffic.yaml") + to_yaml({"categories": categories})
    write_new({suite: text, schema: schema_text()})
    drafts = draft_tasks(suite, trust, survey, survey.choose(by_share=False), "error_finding")
    timeline = timeline_of(stored_traces(trust, sweep.imports), redact)
    effects = {redact(name): survey.tools.effect(name) for name in survey.tool_names}
    write_new({page: page_of(Discovery(sweep, timeline, effects, categories, drafts))})
    return files, drafts
