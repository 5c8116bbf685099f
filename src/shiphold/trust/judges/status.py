"""Where a judge stands today, and what calibrating it again would take. No judge is called."""

from collections.abc import Sequence

from msgspec import Struct

from shiphold.judges.bound import BoundJudge
from shiphold.judges.panel import Panel
from shiphold.records.evidence.calibration import (
    STALE,
    Calibration,
    calibration_of,
    read_calibrations,
)
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import bind, spend_of
from shiphold.trust.judges.labels import Labels, labels_of


class Status(Struct, frozen=True, kw_only=True):
    passes: int
    fails: int
    """The distinct items that people labelled so, among those that were picked blind."""
    calibration: Calibration | None
    """That of today's version and backend. The judge counts if it has no shortfalls."""
    calls: int
    """To calibrate again, retries aside. The cache answers the rest."""
    cost_usd: float | None

    @property
    def needs_labels(self) -> bool:
        """Whether calibrating on the labels that it has could give no better result."""
        labels, last = self.passes + self.fails, self.calibration
        if last and STALE in last.shortfalls:
            return False
        return not labels or bool(last and last.shortfalls and last.labels == labels)


def statuses(suite: Suite) -> dict[str, Status]:
    stored = read_calibrations(TrustFolder.of(suite.path))
    with Workspace(suite.folder) as workspace:
        panel = Panel(workspace, suite.settings, suite.secret_sources(), cache_only=True)
        return {
            name: _status(bind(panel, judge), labels_of(suite, name, judge), stored)
            for name, judge in judges_of(suite).items()
        }


def _status(bound: BoundJudge, labels: Labels, stored: Sequence[Calibration]) -> Status:
    blind = [each.passed for each in labels.items.values() if not each.item.for_threshold]
    cached = list(filter(None, (bound.cached(each.item.parts) for each in labels.items.values())))
    price = spend_of(cached).cost_per_judgement_usd if cached else _last_price(bound, stored)
    calls = len(labels.items) - len(cached)
    return Status(
        passes=blind.count(True),
        fails=blind.count(False),
        calibration=calibration_of(stored, bound.info.fingerprint),
        calls=calls,
        cost_usd=0.0 if not calls else None if price is None else price * calls,
    )


def _last_price(bound: BoundJudge, stored: Sequence[Calibration]) -> float | None:
    """An edited judge has nothing in the cache, and costs about what it did on the same model."""
    info = bound.info
    alike = (c for c in reversed(stored) if c.judge == info.id and set(c.models) <= {info.model})
    return next((each.cost_per_judgement_usd for each in alike), None)
