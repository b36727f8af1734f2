import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrcnn_iris.errors import IrisError
from mrcnn_iris.recognition import kernels, matching
from mrcnn_iris.recognition.matching import distance_table, match, match_pair, search_shifts, to_score
from mrcnn_iris.recognition.real_valued import feature_distances
from mrcnn_iris.recognition.template import Bank, Template, pack, unpack
from mrcnn_iris.recognition.thresholds import MARGIN, Tail

SHAPES = st.sampled_from([(8, 128, 4), (20, 240, 2)])
SEEDS = st.integers(0, 2**32 - 1)


def random_template(rng, shape=(8, 128, 4), usable=0.7):
    return Template(rng.random(shape) < 0.5, rng.random(shape) < usable, "test")


@given(SEEDS, SHAPES)
def test_packing_is_reversible(seed, shape):
    code = random_template(np.random.default_rng(seed), shape).code
    assert (unpack(pack(code).tobytes(), shape) == code).all()


@given(SEEDS, SHAPES, st.floats(0.1, 1))
def test_plain_distance_is_the_least_masked_hamming_distance(seed, shape, usable):
    rng = np.random.default_rng(seed)
    a, b = random_template(rng, shape, usable), random_template(rng, shape, usable)
    turned = [a.turned(shift) for shift in search_shifts(shape[1], 20)]
    expected = min((one.code != b.code)[one.mask & b.mask].mean() for one in turned)
    assert match([a], Bank.of([b]), 20, plain=True).distance.item() == pytest.approx(expected)


@given(SEEDS, SHAPES, st.integers(-60, 60))
def test_a_turn_is_found_and_distance_is_symmetric(seed, shape, shift):
    rng = np.random.default_rng(seed)
    a = random_template(rng, shape)
    assert match_pair(a, a.turned(shift), 180) == (0, pytest.approx(360 * shift / shape[1]))
    b = replace(a, code=a.code ^ (rng.random(shape) < 0.2)).turned(shift)
    there, back = match_pair(a, b, 180), match_pair(b, a, 180)
    assert there == pytest.approx((back[0], -back[1]), abs=1e-5)


@given(SEEDS)
def test_masked_bits_do_not_count(seed):
    rng = np.random.default_rng(seed)
    a, b = random_template(rng), random_template(rng)
    assert match_pair(a, b) == match_pair(replace(a, code=a.code ^ ~a.mask), b)


def test_the_compiled_loop_counts_the_same():
    rng = np.random.default_rng(0)
    arrays = [rng.integers(2**64, size=(rows, 150), dtype=np.uint64) for rows in (5, 5, 9, 9)]
    assert np.array_equal(kernels.count_bits(*arrays), matching._count_bits(*arrays))


def test_nothing_shared_is_infinitely_far():
    a = random_template(np.random.default_rng(0))
    few = replace(a, mask=np.arange(a.mask.size).reshape(a.mask.shape) < 10)
    assert match_pair(a, replace(a, mask=a.mask & False))[0] == match_pair(a, few)[0] == math.inf
    assert np.isinf(distance_table([a, None], [None, a])).tolist() == [[True, False], [True, True]]


@pytest.mark.parametrize(("usable", "repeats"), [(0.9, 1), (0.2, 1), (0.9, 8)])
def test_strangers_score_alike_however_few_or_redundant_their_bits(usable, repeats):
    rng = np.random.default_rng(1)
    templates = [random_template(rng, usable=usable) for _ in range(80)]
    templates = [replace(one, code=one.code[:, ::repeats].repeat(repeats, 1)) for one in templates]
    scores = to_score(distance_table(templates[:40], templates[40:], max_rotation=0))
    assert abs(scores.mean()) < 0.1
    assert 0.7 < scores.std() < 1.2


def test_templates_of_different_encoders_are_refused():
    a = random_template(np.random.default_rng(0))
    with pytest.raises(IrisError, match="encode both images with the same one"):
        match_pair(a, replace(a, encoder="other"))


def test_a_fitted_tail_keeps_a_rate_too_low_to_count():
    rng = np.random.default_rng(0)
    few, many = (matching.to_distance(rng.standard_normal((n, 10)).max(axis=1)) for n in (10**4, 10**6))
    tail = Tail.fit(few)
    assert (many <= tail.threshold(1e-4)).mean() <= 1e-4
    assert to_score(np.array(tail.threshold(1e-4))) / MARGIN == pytest.approx(4.26, abs=0.35)
    assert tail.threshold(1e-4, eyes=100) == pytest.approx(tail.threshold(1e-6))
    assert tail.threshold(1e-4, max_rotation=180) < tail.threshold(1e-4)


@pytest.mark.parametrize("fmr", [0, -1, 1, math.nan])
def test_impossible_rates_are_refused(fmr):
    with pytest.raises(IrisError, match="false match rate"):
        Tail(2, 1).threshold(fmr)


def test_real_valued_distance_is_the_papers():
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 3, 4, 16, 1))
    mask_a, mask_b = rng.random((2, 3, 4, 16, 1)) < 0.7
    mask_b[2] = False
    distances = feature_distances(a, mask_a, b, mask_b, shifts=(0, 3))
    for index, shift in enumerate((0, 3)):
        shared = np.roll(mask_a[0], shift, 1) & mask_b[1]
        expected = ((np.roll(a[0], shift, 1) - b[1])[shared] ** 2).mean()
        assert distances[0, 1, index] == pytest.approx(expected, rel=1e-4)
    assert np.isinf(distances[:, 2]).all()
