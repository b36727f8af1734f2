import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.metrics import roc_curve

from mrcnn_iris.evaluation.error_rates import Scores, bootstrap, rank_one_hits


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 8]), st.booleans())
def test_rates_agree_with_scikit_learn(seed, digits, weighted):
    rng = np.random.default_rng(seed)
    genuine = np.arange(3000) < 200
    distances = rng.normal(np.where(genuine, 0.25, 0.45), 0.06).round(digits)
    weights = rng.integers(1, 4, 3000) if weighted else None
    fmr, tmr, _ = roc_curve(genuine, -distances, sample_weight=weights, drop_intermediate=False)
    curve = Scores(distances, genuine).curve(weights)
    assert curve.eer == pytest.approx(brentq(lambda x: 1 - x - np.interp(x, fmr, tmr), 0, 1), abs=1e-6)
    for rate in 0, 1e-3, 0.05:
        assert curve.fnmr_at(rate) == pytest.approx(1 - tmr[fmr <= rate].max())


def test_a_failure_is_a_non_match():
    genuine = np.arange(8) < 4
    curve = Scores(np.array([0.1, 0.1, 0.2, np.inf, 0.4, 0.5, np.inf, 0.45]), genuine).curve()
    assert (curve.eer, curve.fnmr_at(0)) == (0.25, 0.25)
    assert Scores(np.full(8, np.inf), genuine).curve().eer == 1
    assert Scores(np.where(genuine, 0.1, 0.4), genuine).curve().eer == 0


def test_d_prime_and_fisher_ratio():
    scores = Scores(np.array([0.1, 0.3, 0.7, 0.9, np.inf]), np.arange(5) < 2)
    assert (scores.d_prime, scores.fisher_ratio) == pytest.approx((6, 18))


def test_rank_one_leaves_out_the_image_itself_and_eyes_seen_once():
    places = np.array([0, 1, 1.5, 9, 20])
    hits = rank_one_hits(abs(places[:, None] - places), np.array([0, 0, 1, 1, 2]))
    np.testing.assert_array_equal(hits, [1, 0, 0, 1, np.nan])


def test_the_bootstrap_gives_the_interval_of_a_mean():
    values = np.random.default_rng(0).standard_normal(400)
    interval = bootstrap(lambda draws: {"mean": np.average(values, weights=draws)}, 400)["mean"]
    assert interval == pytest.approx(values.mean() + np.array([-1.96, 1.96]) * values.std() / 20, abs=0.02)
