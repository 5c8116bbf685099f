"""Shows a run's scores, and a gate's verdicts, on the versions that an MLflow registry has."""

from itertools import product
from pathlib import Path

from shiphold import values
from shiphold.errors import ShipholdError
from shiphold.records.manifest import Manifest
from shiphold.records.registry.releases import Releases
from shiphold.runner.conditions import agent_differences
from shiphold.scorecard.model import Reason, Scorecard


def tag_versions(suite_file: Path, manifest: Manifest, card: Scorecard) -> list[Reason]:
    """Its failure must not cost the verdict."""
    builds = manifest.conditions.variants
    try:
        releases = Releases(suite_file)
        versions = releases.registry.versions() if releases.written.release.mlflow else ()
        for version, name in product(versions, card.variants):
            if version.build and not agent_differences(version.build, builds[name]):
                releases.registry.annotate(version, _tag(card, name))
    except ShipholdError as error:
        return [Reason("note", "not_annotated", f"the registry was not told: {error}")]
    return []


def _tag(card: Scorecard, name: str) -> dict[str, str]:
    """Serving as a baseline does not wipe out a version's own verdict."""
    own = card.variants[name]
    scores = {metric: each.value for metric, each in own.metrics.items()}
    facts = {"cases": own.cases, "trials": own.trials, "scores": scores}
    if pair := next((each for each in card.comparisons if each.candidate == name), None):
        return {"gate": values.show({"verdict": pair.verdict, "against": pair.baseline, **facts})}
    return {"run": values.show(facts)}
