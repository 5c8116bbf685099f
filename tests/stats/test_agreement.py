import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, cohen_kappa_score, roc_curve
from statsmodels.stats.inter_rater import cohens_kappa

from shiphold.stats.agreement import (
    best_threshold,
    brier_score,
    calibration_error,
    kappa,
    mean_absolute_error,
    out_of_fold_thresholds,
    share,
)
from shiphold.stats.types import Estimate

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def pairs_in(table):
    return [cell for cell, items in np.ndenumerate(table) for _ in range(items)]


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=40))
def test_kappa_is_that_of_scikit_learn(pairs):
    pairs = [(0, 1), *pairs]
    found = kappa(pairs)
    assert found.value == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))
    assert -1 <= found.low <= found.value <= found.high <= 1


def test_on_many_items_the_interval_of_kappa_is_that_of_statsmodels():
    table = np.array([[900, 60, 10], [300, 700, 40], [20, 200, 500]])
    found, known = kappa(pairs_in(table)), cohens_kappa(table)
    assert (found.low, found.high) == pytest.approx((known.kappa_low, known.kappa_upp), abs=1e-3)


@pytest.mark.parametrize(("passing", "right"), [(0.5, 0.75), (0.8, 0.9), (0.8, 0.98)])
def test_the_interval_of_kappa_covers_on_sixty_items(passing, right):
    cells = np.array([[passing], [1 - passing]]) * [[right, 1 - right], [1 - right, right]]
    truth = cohens_kappa(cells).kappa
    tables = np.random.default_rng(0).multinomial(60, cells.ravel(), 400).reshape(-1, 2, 2)
    found = [kappa(pairs_in(table)) for table in tables]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.92


def test_perfect_agreement_on_a_few_items_is_not_certain():
    found = kappa([(0, 0), (1, 1)] * 5)
    assert (found.value, found.low < 0.6) == (1, True)


def test_what_was_not_measured_is_unknown():
    assert kappa([]) == kappa([(1, 1)] * 9) == share(0, 0) == Estimate()
    assert mean_absolute_error([]) is None


@seeded
@given(st.lists(st.tuples(st.integers(0, 10), st.booleans()), max_size=40))
def test_the_threshold_is_the_best_point_of_the_roc_curve(items):
    scores, truths = map(np.array, zip((3, True), (3, False), *items, strict=True))
    false_passes, true_passes, _ = roc_curve(truths, scores)
    threshold = best_threshold(scores / 10, truths)
    said = scores / 10 >= (np.inf if threshold is None else threshold)
    merit = said[truths].mean() - said[~truths].mean()
    assert merit == pytest.approx(max(true_passes - false_passes))


def test_a_threshold_parts_neighbouring_floats():
    scores = np.array([1.0, np.nextafter(1.0, 2)])
    assert list(scores >= best_threshold(scores, np.array([False, True]))) == [False, True]


def test_a_fold_has_no_say_in_its_own_threshold():
    scores, truths = np.array([0.0, 0.4, 0.6, 1.0]), np.array([False, True, False, True])
    assert out_of_fold_thresholds(scores, truths, np.array([0, 0, 1, 1]), 2) == [0.8, 0.2]


def test_brier_and_ece_of_stated_chances():
    chances = np.array([0.75] * 4 + [0.25] * 2 + [1.0] * 2)
    truths = np.array([1, 1, 1, 0, 1, 1, 1, 0], dtype=bool)
    assert brier_score(chances, truths) == pytest.approx(brier_score_loss(truths, chances))
    assert calibration_error(chances, truths) == pytest.approx(0.75 / 4 + 0.5 / 4)
