"""Runs the inference graph: an exported one in ONNX Runtime, a user's `.h5` in TensorFlow."""

import json
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from mrcnn_iris.config import Config
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.files import GRAPH_FORMAT_VERSION, WEIGHTS_DIR, StrPath
from mrcnn_iris.geometry.window import CROP_SIDE
from mrcnn_iris.images import ImageSource
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.pipeline import Segmenter

SHIPPED_WEIGHTS = WEIGHTS_DIR / "iris_rcnn.h5"
SHIPPED_GRAPH = WEIGHTS_DIR / "iris_rcnn.onnx"

_CROP_SIDES = {1: 144, GRAPH_FORMAT_VERSION: CROP_SIDE}
"""What a graph of each format version measures on."""

_loading = threading.Lock()


def segment(image: ImageSource, weights: StrPath | None = None) -> list[Iris]:
    """Every iris in an image file or array, best first. `weights` is an `.h5` or an exported `.onnx`."""
    return load_segmenter(weights).segment(image)


def load_segmenter(weights: StrPath | None = None) -> Segmenter:
    """The segmenter of a weights file, loaded once. It may be called from several threads."""
    path = SHIPPED_GRAPH if weights is None else Path(weights)
    if not path.is_file():
        raise WeightsError(f"{path}: no such weights file")
    with _loading:
        return _load(path.resolve(), path.stat().st_mtime_ns)


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """An ONNX Runtime session for a serialised model."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # A second thread saves a lone call a fifth of its time, but slows callers that already fill the cores.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@lru_cache(maxsize=4)
def _load(path: Path, modified: int) -> Segmenter:
    if path.suffix.lower() != ".onnx":
        from mrcnn_iris.network.weights import load_network

        network = load_network(path)
        return Segmenter(network.inference_function(), network.config)
    try:
        session = open_session(path.read_bytes())
        metadata = session.get_modelmeta().custom_metadata_map
        version, settings = int(metadata["format_version"]), json.loads(metadata["config"])
    except Exception as error:  # ONNX Runtime's errors share no base.
        raise WeightsError(f"{path}: damaged, or not a graph from `iris-rcnn export`") from error
    if version not in _CROP_SIDES:
        raise WeightsError(f"{path}: format version {version} needs a newer mrcnn_iris")
    names = [output.name for output in session.get_outputs()]

    def graph(pixels: np.ndarray, start: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(names, session.run(names, {"pixels": pixels, "start": start}), strict=True))

    return Segmenter(graph, Config(**settings), _CROP_SIDES[version])
