import numpy as np
import pytest
from PIL import Image

from mrcnn_iris.cli import main
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.network.featnet import compact_featnet, paper_featnet
from mrcnn_iris.recognition.encoder_files import load_encoder
from mrcnn_iris.recognition.featnet_input import compact_input, paper_input
from mrcnn_iris.training.featnet import _build, train_featnet
from mrcnn_iris.training.featnet_loss import LOSSES
from mrcnn_iris.training.featnet_strips import rendered_strips

RNG = np.random.default_rng(0)
STRIP, MASK = RNG.integers(60, 160, (64, 512), np.uint8), np.ones((64, 512), bool)
SAME = np.arange(4)[:, None] // 2 == np.arange(4) // 2


def test_the_papers_layer_table():
    model = paper_featnet()
    assert [weight.shape for weight in model.weights] == [
        (3, 7, 1, 16),
        (3, 5, 16, 24),
        (3, 3, 24, 32),
        (3, 3, 72, 1),
    ]
    inputs = paper_input(STRIP, MASK)
    assert model(inputs[None])[0].shape == (1, 64, 512, 1)
    assert [(inputs[..., 0] == end).mean() for end in (0, 1)] == pytest.approx([0.05, 0.05], abs=0.015)


def test_the_compact_network_turns_with_the_eye_and_is_odd_in_the_texture():
    model, inputs = compact_featnet(), compact_input(STRIP, MASK)[None]
    features = np.array(model(inputs)[0])
    np.testing.assert_allclose(model(np.roll(inputs, 16, 2))[0], np.roll(features, 8, 2), atol=1e-3)
    np.testing.assert_allclose(model(inputs * np.float32([-1, 1]))[0], -features, atol=1e-3)


def test_the_shipped_graph_is_the_keras_network():
    encoder = load_encoder()
    expected = _build(encoder)(compact_input(STRIP, MASK)[None])[0][0]
    np.testing.assert_allclose(encoder.features(STRIP, MASK)[0], expected, atol=1e-3)


@pytest.mark.parametrize("architecture", LOSSES)
def test_the_loss_allows_for_shifts_and_masks(architecture):
    a, b = RNG.standard_normal((2, 8, 128, 4), np.float32)
    features, valid = (
        np.stack([a, np.roll(a, 9, 1), b, np.roll(b, -5, 1)]),
        np.ones((4, 8, 128, 1), np.float32),
    )
    features[1, :, :40], valid[1, :, :40] = 100, 0
    right, wrong = (
        float(LOSSES[architecture](features[order], valid[order], SAME))
        for order in ([0, 1, 2, 3], [0, 2, 1, 3])
    )
    assert right < wrong / 5


def test_the_papers_network_trains_and_gives_binary_templates():
    [encoder] = train_featnet(rendered_strips(2, seed=0), [], "paper", steps=2, learning_rate=1e-3)
    template = encoder.encode(STRIP, MASK)
    assert template.code.shape == (64, 512, 1)
    assert 0.4 < template.mask.mean() < 0.8


@pytest.mark.slow
def test_one_command_trains_an_encoder_that_tells_eyes_apart(tmp_path):
    for identity, shot in np.ndindex(16, 3):
        folder = tmp_path / "data" / ("train" if identity < 8 else "val") / f"eye{identity}"
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(render_eye(identity, shot).image).save(folder / f"{shot}.png")
    options = ["--steps", "40", "--copies", "1", "--rendered", "0", "--out", str(tmp_path / "mine.h5")]
    assert main(["train-encoder", str(tmp_path / "data"), *options]) == 0
    a, b, c = (str(tmp_path / "data/val" / name) for name in ("eye8/0.png", "eye8/1.png", "eye9/0.png"))
    assert [main(["compare", a, other, "--encoder", options[-1]]) for other in (b, c)] == [0, 1]
