"""What a run records of its suite for the safeguards: its declarations, and the free screens."""

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.records.evidence.imports import imports_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.manifest import Declared, FreeScreens, Manifest
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.gaps import omissions, why_no_outside_source
from shiphold.suite.loaded import Suite
from shiphold.trust.cases.list_order import why_fitted


def declared_by(suite: Suite) -> Declared:
    categories = suite.categories.items()
    cited = {str(c.id): c.provenance.import_hash for c in suite.cases if c.provenance}
    ledger = imports_ledger(TrustFolder.of(suite.path)) if cited else ()
    listed = {name: entry for entry in ledger for name in (entry.id, entry.hash)}
    return Declared(
        shares={name: each.share for name, each in categories if each.share is not None},
        coverage_gap=why_no_outside_source(suite) or why_fitted(suite),
        imports=tuple({listed[n].id: listed[n] for n in cited.values() if n in listed}.values()),
        untraced_cases=tuple(case for case, name in cited.items() if name and name not in listed),
        floors=suite.settings.agreement,
        standard=suite.standard_hash,
        omissions=tuple(omissions(suite)),
    )


async def screened(manifest: Manifest, suite: Suite, grader: Grader, dog: Watchdog) -> Manifest:
    """A gate's manifest with what the free screens find. Other runs are not screened."""
    if manifest.command != "gate":
        return manifest
    from shiphold.trust.cases.screens import free_screens

    failed = tuple(screen for screen in await free_screens(suite, grader, dog) if screen.faults)
    cases = sum(case.repo is None for case in suite.cases)
    return replace(manifest, free_screens=FreeScreens(cases, failed))
