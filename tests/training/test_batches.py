import logging

import numpy as np
import pytest

from mrcnn_iris.config import Config
from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.example import Example
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.errors import TrainingError
from mrcnn_iris.geometry.circles import annulus_mask, nest
from mrcnn_iris.model import SHIPPED_WEIGHTS
from mrcnn_iris.network.backend import tf
from mrcnn_iris.network.losses import compute_losses
from mrcnn_iris.network.pixel_head import measured_circles
from mrcnn_iris.network.weights import load_network
from mrcnn_iris.training import examples
from mrcnn_iris.training.batches import Batches
from mrcnn_iris.training.examples import ExamplePool

CIRCLES = np.array([130, 110, 137, 106, 60, 22], np.float32)
RING = annulus_mask(CIRCLES, (240, 320))
PICTURE = np.dstack([RING * np.uint8(120)] * 3)


class Rings(Dataset):
    """One image for each kind of label in `kinds`."""

    def __init__(self, *kinds):
        super().__init__()
        for kind in kinds:
            circles = {"both": [CIRCLES], "circles": [CIRCLES], "negative": []}.get(kind)
            self.add_image("rings", kind, None, circles=circles)
        self.prepare()

    def load_image(self, image_id):
        return PICTURE

    def load_mask(self, image_id):
        if self.image_info[image_id]["id"] in ("both", "mask"):
            return RING[..., None], np.ones(1, np.int32)
        return super().load_mask(image_id)


def batches(*kinds, **settings):
    config = Config(**settings)
    return Batches(ExamplePool(Rings(*kinds), config), config)


def outside_share(usable, circles):
    return (usable & ~annulus_mask(circles, usable.shape)).sum() / max(usable.sum(), 1)


def test_masks_and_circles_move_together_under_the_built_in_augmentation():
    batch = batches("both", "mask", CROPS_PER_GPU=60).batch(0)
    shares = [
        outside_share(labels[..., 0] > 127, circles)
        for labels, circles in zip(batch["crop_masks"], batch["crop_circles"], strict=True)
    ]
    assert np.median(shares) < 0.01
    assert max(shares) < 0.25, "foreshortening makes an ellipse of the mask"
    assert np.mean(batch["crop_masks"][..., 0] > 127) > 0.08


def test_past_the_frame_a_crop_repeats_its_edge_and_teaches_nothing():
    class Grainy(Rings):
        def load_image(self, image_id):
            return PICTURE + np.random.default_rng(0).integers(40, 100, PICTURE.shape, np.uint8)

    config = Config(CROPS_PER_GPU=100)
    batch = Batches(ExamplePool(Grainy("both"), config), config).batch(0)
    repeats = (batch["crops"][:, :, -40:] == batch["crops"][:, :, -1:]).all(axis=(1, 2, 3))
    assert 4 <= repeats.sum() <= 30
    assert not batch["crop_masks"][repeats, :, -39:, 1].any()


def test_circles_alone_train_no_mask():
    batch = batches("circles", AUGMENT=False).batch(0)
    assert not batch["crop_masks"].any()
    assert batch["trusted"][:, 0].all()
    assert batch["circles"][0, 0] == pytest.approx(CIRCLES / 2 + [-0.25, 3.75, -0.25, 3.75, 0, 0])


def test_unlabelled_images_are_left_out_and_counted(caplog):
    with caplog.at_level(logging.INFO, "mrcnn_iris"):
        batch = batches("both", "negative", "unlabelled", IMAGES_PER_GPU=30, AUGMENT=False).batch(0)
    assert "2 images, 1 of them without an iris. Left out: 1 unlabelled" in caplog.text
    assert 5 < batch["present"].sum() < 25
    with pytest.raises(TrainingError, match="no labelled iris"):
        batches("negative", "unlabelled")


def test_a_batch_follows_from_the_seed_whatever_stays_in_memory(monkeypatch):
    first = batches("both", "circles", "negative").batch(3)
    assert (batches("both", "circles", "negative", SEED=1).batch(3)["images"] != first["images"]).any()
    monkeypatch.setattr(examples, "MEMORY_LIMIT", 0)
    np.testing.assert_equal(batches("both", "circles", "negative").batch(3), first)


def test_imgaug_moves_image_mask_and_circles_together():
    iaa = pytest.importorskip("imgaug.augmenters", exc_type=ImportError)
    augmenter = iaa.Sequential(
        [iaa.Fliplr(1), iaa.Affine(rotate=30, scale=0.8, translate_px=15), iaa.Add(40)]
    )
    moved = Example.from_labels(PICTURE, Labels.exact(CIRCLES, RING[..., None])).augmented(augmenter)
    usable = moved.maps[0][..., 0] > 127
    assert moved.circles[0, 4:] == pytest.approx(0.8 * CIRCLES[4:], abs=0.01)
    assert (usable != annulus_mask(moved.circles[0], usable.shape)).sum() < 0.02 * usable.sum()
    assert (usable != (moved.image[..., 0] > 100)).sum() < 0.02 * usable.sum()

    config = Config(AUGMENT=False)
    batch = Batches(ExamplePool(Rings("both", "circles", "negative"), config), config, iaa.Fliplr(1)).batch(0)
    assert batch["circles"][batch["present"] > 0][:, 0] == pytest.approx(159 - 64.75, abs=0.01)


def test_the_mask_head_learns_from_its_own_circles_too(monkeypatch):
    network, batch = load_network(SHIPPED_WEIGHTS), batches("both", CROPS_PER_GPU=3).batch(0)
    read, passes = network.read, []

    def spy(look, start):
        reading = read(look, start)
        passes.append((start.numpy(), nest(measured_circles(reading, start).numpy())))
        return reading

    monkeypatch.setattr(network, "read", spy)
    batch["crop_starts"] = batch["crop_circles"] + np.float32([3, -2, 2, -2, 2, 1])
    compute_losses(network, tf.nest.map_structure(tf.constant, batch))
    (first_start, measured), (second_start, _) = passes
    assert np.array_equal(first_start, batch["crop_starts"])
    assert np.median(np.abs(second_start - measured)) < 1e-3 < np.median(np.abs(second_start - first_start))
