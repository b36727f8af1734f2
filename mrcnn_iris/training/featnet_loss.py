"""The extended triplet loss: a pair's distance is taken where both masks hold, at the best shift.

Every anchor, positive and negative that a batch holds is a triplet. `same` is bool `[N, N]`, true for two
strips of one eye.
"""

import numpy as np

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backend import ops
from mrcnn_iris.network.layers import wrap_pad
from mrcnn_iris.recognition.real_valued import feature_distances, shifted_products

_TURN = 1 / 8
"""How far two strips of one eye may be turned."""
_PAPER_MARGIN = 0.2
_MARGIN_RATIO = 1.2
_DEAD_ZONE = 0.5
"""Where a soft bit is half on."""
_HARDNESS = 30.0
_LID_WEIGHT = 2.0
_FAR = 1e4


def paper_loss(features: Array, valid: Array, same: np.ndarray) -> Array:
    """`max(0, D(anchor, positive) − D(anchor, negative) + margin)`, on the mean squared difference."""
    distances = feature_distances(features, valid, features, valid, _shifts(features, _TURN), ops)
    best = ops.min(ops.minimum(distances, _FAR), axis=-1)
    triplets = (_positives(same)[:, :, None] * ~same[:, None, :]) * ops.cast(best < _FAR, "float32")[
        ..., None
    ]
    hinges = ops.relu(best[:, :, None] - best[:, None, :] + _PAPER_MARGIN)
    return ops.sum(hinges * triplets) / (ops.sum(triplets) + 1e-6)


def compact_loss(features: Array, valid: Array, same: np.ndarray) -> Array:
    """The same with a soft hinge and the hardest negatives, on a smooth form of the matcher's distance."""
    bits = valid * (ops.tanh(2.5 * (features - _DEAD_ZONE)) + ops.tanh(2.5 * (features + _DEAD_ZONE))) / 2
    used = ops.sqrt(bits * bits + 1e-4) - 1e-2
    shifts = _shifts(features, 2 * _TURN)
    typical = 0.4 * float(np.prod(features.shape[1:]))
    scale = ops.rsqrt((shifted_products(used, used, shifts, ops) + 30) * typical)
    # Two images of one sitting share their lids, so agreement beside the mask earns a positive nothing.
    inner = bits * _away_from_edges(valid)
    near = len(shifts) // 4
    positive = ops.max((shifted_products(inner, inner, shifts, ops) * scale)[..., near:-near], axis=-1)
    negatives = _HARDNESS * ops.where(
        same[..., None], -1.0, shifted_products(bits, bits, shifts, ops) * scale
    )
    # One threshold serves all eyes, so the batch's hardest negative counts as much as the anchor's own.
    own = ops.logsumexp(negatives, axis=(1, 2))
    negative = (own + ops.logsumexp(own)) / (2 * _HARDNESS)
    hinges = ops.softplus(12 * (_MARGIN_RATIO * negative[:, None] - positive))
    return ops.sum(hinges * _positives(same)) / _positives(same).sum() + _LID_WEIGHT * _lid_bias(bits, valid)


LOSSES = {"compact": compact_loss, "paper": paper_loss}


def _away_from_edges(valid: Array) -> Array:
    """1 where all around a cell is valid, falling to near 0 at the edge of the mask."""
    return ops.average_pool(wrap_pad(valid, 0, 4), (3, 9), 1, "same")[:, :, 4:-4] ** 2


def _lid_bias(bits: Array, valid: Array) -> Array:
    """How well the mask nearby predicts a bit. It does so wherever a lid's shadow gets into the code."""
    beside = ops.image.extract_patches(wrap_pad(1 - valid, 1, 6), (3, 13), strides=1) * valid
    beside, bits = (ops.reshape(maps, (-1, maps.shape[-1])) for maps in (beside, bits))
    means = ops.matmul(ops.transpose(bits), beside) / (ops.sum(beside, axis=0) + 1)
    return ops.mean(means * means)


def _shifts(features: Array, turn: float) -> range:
    reach = int(turn * features.shape[2])
    return range(-reach, reach + 1)


def _positives(same: np.ndarray) -> np.ndarray:
    return (same & ~np.eye(len(same), dtype=bool)).astype("float32")
