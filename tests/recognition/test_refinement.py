from dataclasses import replace

import numpy as np
import pytest

from mrcnn_iris.images import to_grey
from mrcnn_iris.recognition.encoder_files import SHIPPED, load_encoder
from mrcnn_iris.recognition.matching import match_pair
from mrcnn_iris.recognition.refinement import refine, vote
from mrcnn_iris.recognition.rough_masks import ESTIMATORS, Flda, rule_mask, snake_mask
from mrcnn_iris.recognition.template import Template

SHAPE = (8, 128, 4)


def noisy_copies(count, flipped=0.15):
    rng = np.random.default_rng(0)
    truth = Template(rng.random(SHAPE) < 0.5, np.ones(SHAPE, bool), "test")
    copies = [
        Template(truth.code ^ (rng.random(SHAPE) < flipped), rng.random(SHAPE) < 0.8, "test")
        for _ in range(count)
    ]
    return truth, copies


def test_a_bit_stays_where_every_aligned_template_has_it_usable_and_equal():
    x, y, z = noisy_copies(3)[1]
    first, second, _ = refine([x, y.turned(5), z.turned(-9)])
    expected = x.mask & y.mask & z.mask & (x.code == y.code) & (x.code == z.code)
    assert (first.mask == expected).all()
    assert (second.mask == np.roll(expected, 5, 1)).all()
    assert (first.code == x.code).all()
    assert first.refined


def test_one_template_comes_back_unchanged():
    [only] = noisy_copies(1)[1]
    assert refine([only]) == [only]
    assert vote([only]) is only


def test_a_vote_corrects_bits_and_fills_in_what_one_image_hides():
    truth, copies = noisy_copies(5)
    copies[0] = replace(copies[0], mask=copies[0].mask & (np.arange(128) < 64)[:, None])
    voted = vote([copy.turned(3 * index) for index, copy in enumerate(copies)])
    shift = round(match_pair(truth, voted)[1] * 128 / 360)
    assert (voted.code != truth.turned(shift).code)[voted.mask].mean() < 0.03
    assert voted.mask[:, 80:].mean() > 0.6


@pytest.mark.parametrize("encoder", SHIPPED)
def test_refining_drops_an_occlusion_that_the_rough_mask_missed(iris_of, encoder):
    strips = [to_grey(iris_of(1, shot, openness=1.4, lashes=0, rotation=7 * shot).strip) for shot in range(3)]
    strips[0][:, 128:256] = strips[0][::-1, 384:]
    templates = [load_encoder(encoder).encode(strip, np.ones(strip.shape, bool)) for strip in strips]
    quarters = np.split(refine(templates)[0].mask, 4, axis=1)
    assert quarters[1].mean() < 0.7 * quarters[3].mean()


def test_the_rule_masks_what_is_two_deviations_from_the_mean():
    strip = np.full((64, 512), 100, np.uint8)
    strip[20:40, :30], strip[20:40, 300:330] = 250, 0
    mask = rule_mask(strip)
    assert not mask[22:38, np.r_[2:28, 302:328]].any()
    assert mask[:, 40:290].all()


def test_the_snake_follows_a_lid():
    rng = np.random.default_rng(0)
    rows, columns = np.ogrid[:64, :512]
    lid = rows > 25 + ((columns - 140) / 14) ** 2
    strip = (np.where(lid, 170, 100) + rng.normal(0, 5, lid.shape)).astype(np.uint8)
    assert (snake_mask(strip) == lid).mean() < lid.mean() / 2


def test_a_fitted_discriminant_beats_no_mask_and_survives_its_file(iris_of, tmp_path):
    irises = [iris_of(identity, openness=0.7, infrared=True) for identity in range(8)]
    examples = [(to_grey(iris.strip), iris.strip_mask) for iris in irises]
    Flda.fit(examples[:5]).save(tmp_path / "flda.json")
    fitted = Flda.load(tmp_path / "flda.json")
    wrong = np.mean([fitted(strip) != mask for strip, mask in examples[5:]])
    assert wrong < 0.6 * np.mean([~mask for _, mask in examples[5:]])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_takes_a_flat_strip(name):
    mask = ESTIMATORS[name](np.full((64, 512), 80, np.uint8))
    assert (mask.shape, mask.dtype) == ((64, 512), bool)
    assert mask.mean() > 0.5
