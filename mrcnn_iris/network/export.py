"""From TensorFlow functions to ONNX graphs."""

import json
import logging
from collections.abc import Sequence
from typing import Any

import onnx
from onnx import helper

from mrcnn_iris.files import GRAPH_FORMAT_VERSION, StrPath, atomic_write
from mrcnn_iris.network.backend import tf
from mrcnn_iris.network.graph import SIGNATURE, IrisNetwork


def to_onnx(function: Any, specs: Sequence[Any]) -> onnx.ModelProto:
    """Converts a function of tensors, with the weights that it reads."""
    import tf2onnx  # After the backend, which quietens TensorFlow.

    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    traced = tf.function(function, input_signature=specs, autograph=False)
    return tf2onnx.convert.from_function(traced, specs, opset=18)[0]


def export_network(network: IrisNetwork, path: StrPath) -> None:
    """Writes the inference graph with its settings. Given a `start` circle it measures, else it searches."""
    model = to_onnx(network.search, SIGNATURE[:1])
    names = [output.name for output in model.graph.output]
    if network.config.MASK_HEAD == "pixels":
        search = _branch(model, "search/")
        measure = _branch(to_onnx(network.measure, SIGNATURE), "measure/")
        nodes = [
            helper.make_node("Size", ["start"], ["size"]),
            helper.make_node("Cast", ["size"], ["has_start"], to=onnx.TensorProto.BOOL),
            helper.make_node("If", ["has_start"], names, then_branch=measure, else_branch=search),
        ]
        outputs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]
        model.graph.CopyFrom(helper.make_graph(nodes, "iris_rcnn", model.graph.input, outputs))
    model.graph.input.append(helper.make_tensor_value_info("start", onnx.TensorProto.FLOAT, ["n", 6]))
    settings = json.dumps(network.config.to_dict())
    helper.set_model_props(model, {"format_version": str(GRAPH_FORMAT_VERSION), "config": settings})
    with atomic_write(path) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _branch(model: onnx.ModelProto, prefix: str) -> onnx.GraphProto:
    """A model's graph with names of its own, reading its inputs from the enclosing graph."""
    graph = onnx.compose.add_prefix_graph(model.graph, prefix, rename_inputs=False)
    del graph.input[:]
    return graph
