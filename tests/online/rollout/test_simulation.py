import pytest

from shiphold.errors import InputError
from shiphold.online.rollout.simulation import rehearse, traffic_for
from shiphold.render.views.rollout import rehearsal_sheet
from tests.in_process import project as project
from tests.online.rollout.making import GRADE, write_rollout


@pytest.mark.parametrize(
    ("units", "changes", "ending"),
    [
        (5000, {}, ("complete", "last")),
        (5000, {"latency_ms": 600}, ("rolled back", "half")),
        (5000, {GRADE: -0.2}, ("rolled back", "shadow")),
        (1, {}, ("undecided", "shadow")),
    ],
)
def test_a_rehearsal_ends_as_its_traffic_deserves(tmp_path, units, changes, ending):
    rollout = write_rollout(tmp_path)
    found = rehearse(rollout, traffic_for(rollout, units, {}, changes), runs=1, seed=0)
    assert (found.endings[0].outcome, found.endings[0].step) == ending
    assert not (tmp_path / ".shiphold").exists()


def test_a_rehearsal_tries_a_bad_candidate_too_and_says_when_traffic_is_too_little(tmp_path):
    rollout = write_rollout(tmp_path)
    busy, quiet = (rehearse(rollout, traffic_for(rollout, n, {}, {}), 1, 0) for n in (5000, 1))
    assert [ending.outcome for ending in busy.if_worse] == ["rolled back"]
    warned = ["TOO LITTLE TRAFFIC" in repr(rehearsal_sheet(each)) for each in (busy, quiet)]
    assert warned == [False, True]


def test_the_simulated_traffic_has_the_means_asked_for(tmp_path):
    rollout = write_rollout(tmp_path)
    traffic = traffic_for(
        rollout, 10**7, {"resolved": 0.6, "latency_ms": 2500}, {"latency_ms": -300}
    )
    resolved, latency, _ = rehearse(rollout, traffic, runs=1, seed=0).first_run.analysis.metrics
    means = resolved.samples.candidate.mean, latency.samples.baseline.mean, latency.change.value
    assert means == pytest.approx((0.6, 2500, -300), rel=0.01)


@pytest.mark.parametrize(
    ("changes", "said"), [({"resolvd": 0}, "Did you mean"), ({"resolved": 0.5}, "range")]
)
def test_impossible_traffic_is_refused(tmp_path, changes, said):
    with pytest.raises(InputError, match=said):
        traffic_for(write_rollout(tmp_path), 100, {}, changes)


def test_simulate_prints_the_panels_and_draws_them_on_a_page(project):
    write_rollout(project.folder)
    options = "--change", "resolved=-0.15", "--runs", 1, "--html", "page.html"
    ran = project.shiphold("rollout", "simulate", "rollout.yaml", *options)
    assert ran.status == 0
    assert all(
        text in ran.stdout for text in ("rolled back", "BREACH", "resolved is worse", "Steps")
    )
    assert "resolved: candidate less baseline" in (project.folder / "page.html").read_text("utf-8")
