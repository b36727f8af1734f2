"""The extended triplet loss: a pair's distance is taken where both masks hold, at the best shift.

Every anchor, positive and negative that a batch holds is a triplet. `same` is bool `[N, N]`, true for two
strips of one eye.
"""

import numpy as np

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backend import ops
from mrcnn_iris.recognition.featnet_input import FRAGILE
from mrcnn_iris.recognition.real_valued import feature_distances, shifted_products

_TURN = 1 / 8
"""How far two strips of one eye may be turned."""
_PAPER_MARGIN = 0.2
_MARGIN_RATIO = 1.3
_HARDNESS = 30.0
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
    bits = valid * (ops.tanh(2.5 * (features - FRAGILE)) + ops.tanh(2.5 * (features + FRAGILE))) / 2
    used = ops.sqrt(bits * bits + 1e-4) - 1e-2
    shifts = _shifts(features, 2 * _TURN)
    typical = 0.4 * float(np.prod(features.shape[1:]))
    compared = shifted_products(used, used, shifts, ops) + 30
    similarity = shifted_products(bits, bits, shifts, ops) / ops.sqrt(compared * typical)
    near = len(shifts) // 4
    positive = ops.max(similarity[..., near:-near], axis=-1)
    negatives = _HARDNESS * ops.where(same[..., None], -1.0, similarity)
    # One threshold serves all eyes, so the batch's hardest negative counts as much as the anchor's own.
    own = ops.logsumexp(negatives, axis=(1, 2))
    negative = (own + ops.logsumexp(own)) / (2 * _HARDNESS)
    hinges = ops.softplus(12 * (_MARGIN_RATIO * negative[:, None] - positive))
    return ops.sum(hinges * _positives(same)) / _positives(same).sum()


LOSSES = {"compact": compact_loss, "paper": paper_loss}


def _shifts(features: Array, turn: float) -> range:
    reach = int(turn * features.shape[2])
    return range(-reach, reach + 1)


def _positives(same: np.ndarray) -> np.ndarray:
    return (same & ~np.eye(len(same), dtype=bool)).astype("float32")
