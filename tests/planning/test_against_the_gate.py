import numpy as np
import pytest

from benchmarks.planning import SUITES, measure


@pytest.mark.parametrize(
    ("suite", "earlier_run", "widest"),
    [("all at 0.5", False, 0.35), ("noisy", True, 0.33), ("golden", True, 0.18)],
)
def test_the_recommended_margin_ships_in_about_the_planned_calls(suite, earlier_run, widest):
    gates = measure(SUITES[suite], 20, earlier_run=earlier_run)
    assert np.mean([gate.shipped for gate in gates]) >= 0.9
    assert max(gate.margin for gate in gates) <= widest
    planned = np.median([gate.predicted_calls for gate in gates])
    assert np.median([gate.calls for gate in gates]) == pytest.approx(planned, rel=0.1)
