"""A step on two devices, or on two workers, equals the step on one. Each run needs a process of its own."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import sys
import numpy as np
from mrcnn_iris.network.backend import tf

out, devices, share = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * devices)

from mrcnn_iris.config import Config
from mrcnn_iris.data.synthetic import RenderedDataset
from mrcnn_iris.model import SHIPPED_WEIGHTS, IrisRCNN

config = Config(
    GPU_COUNT=devices, IMAGES_PER_GPU=share, CROPS_PER_GPU=share, STEPS_PER_EPOCH=1, VALIDATION_STEPS=1,
    OPTIMIZER="sgd", GRADIENT_CLIP_NORM=1000.0,
)
model = IrisRCNN("training", config, out + "-logs")
model.load_weights(SHIPPED_WEIGHTS)
flat = lambda: np.concatenate([weight.ravel() for weight in model.keras_model.get_weights()])
before = flat()
(figures,) = model.train(RenderedDataset(8), RenderedDataset(2), 0.01, epochs=1, layers="5+")
np.savez(out, change=flat() - before, loss=figures["loss"])
"""


def start(out, devices, share, **environment):
    command = [sys.executable, "-c", SCRIPT, str(out), str(devices), str(share)]
    return subprocess.Popen(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | environment)


def finish(*processes):
    try:
        assert [process.wait(900) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.kill()


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    out = tmp_path_factory.mktemp("alone") / "one.npz"
    finish(start(out, 1, 4))
    return np.load(out)


def assert_same_step(path, alone):
    shared = np.load(path)
    assert shared["loss"] == pytest.approx(alone["loss"], rel=1e-4)
    # Rounding can tip a ReLU, which moves the step by about a thousandth.
    assert np.linalg.norm(shared["change"] - alone["change"]) < 5e-3 * np.linalg.norm(alone["change"])


def test_two_devices(alone, tmp_path):
    finish(start(tmp_path / "two.npz", 2, 2))
    assert_same_step(tmp_path / "two.npz", alone)


def test_two_workers(alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (first, second)]}
    setups = [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}}) for n in range(2)]
    finish(*(start(tmp_path / f"{n}.npz", 1, 2, TF_CONFIG=setup) for n, setup in enumerate(setups)))
    for n in range(2):
        assert_same_step(tmp_path / f"{n}.npz", alone)
    assert len(list(tmp_path.glob("*-logs/*/last.h5"))) == 1
