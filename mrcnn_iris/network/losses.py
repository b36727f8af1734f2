"""Targets and losses of every stage (equation 4 and section 3.4).

Each term is a mean of per-image values, and every random choice is seeded by its image, so a batch gives
the same gradient however it is shared among devices.
"""

from collections.abc import Mapping

import numpy as np

from mrcnn_iris.data.example import ORDINARY_WEIGHT
from mrcnn_iris.geometry.anchors import DELTA_UNITS, get_deltas
from mrcnn_iris.geometry.circles import IRIS, PUPIL, Array, nest, square_ious
from mrcnn_iris.network.backend import keras, ops, tf
from mrcnn_iris.network.graph import IrisNetwork, Look, Scan, decode, log_odds
from mrcnn_iris.network.pixel_head import Boundary, measured_circles, to_iris_units
from mrcnn_iris.network.polar import PolarRoI, sheet_points
from mrcnn_iris.network.surroundings import STRIDE

Batch = Mapping[str, Array]
"""See `training.batches.Batches.batch` for the fields."""

_UNCHOSEN = -1e9
_HEAT_WIDTH = 0.022
"""Spread of a boundary's target heat, in iris radii."""
_DISC_SOFTNESS = 1.5
"""Of a target disc's edge, in pixels of the crop."""
_LONGEST_MOVE = 0.4
"""Between two passes, in iris radii. It keeps an untrained head's circles on the crop."""


def compute_losses(network: IrisNetwork, batch: Batch) -> tuple[dict[str, Array], dict[str, Array]]:
    """The loss terms, and false alarms.

    For the batch's `images` and its `crops`, the alarms are each one's most convincing mistake,
    `[B, (double circle, log odds)]`.
    """
    config = network.config
    scan = network.scan(batch["images"], training=config.TRAIN_BN)
    terms = _rpn_losses(network, scan, batch)
    alarms = {}
    roi_terms, alarms["images"] = _roi_losses(network, scan, batch)
    terms |= roi_terms
    if config.MASK_HEAD == "pixels":
        crop_terms, alarms["crops"] = _crop_losses(network, batch)
        terms |= crop_terms
    return {name: ops.mean(values) for name, values in terms.items()}, alarms


def _rpn_losses(network: IrisNetwork, scan: Scan, batch: Batch) -> dict[str, Array]:
    config = network.config
    anchors = ops.broadcast_to(scan.anchors, scan.deltas.shape)
    ious = _ious(anchors, batch)
    wanted = ious * batch["wanted"][:, None]
    cut = tf.math.top_k(ops.transpose(wanted, (0, 2, 1)), config.RPN_BEST_ANCHORS).values[:, None, :, -1]
    positive = ops.any((wanted > config.RPN_POSITIVE_IOU) | ((wanted >= cut) & (wanted > 0)), axis=2)
    negative = (ops.max(ious, axis=2) < config.RPN_NEGATIVE_IOU) & ~positive

    count = min(config.RPN_TRAIN_ANCHORS_PER_IMAGE, anchors.shape[1])
    chance = _chance(batch, anchors.shape[1], 0)
    hardness = log_odds(scan.logits) if config.HARD_NEGATIVES else chance
    chosen, is_positive, used = _choose(positive, chance, negative, hardness, count // 2, count)
    anchors, logits, deltas, wanted = (
        _take(values, chosen) for values in (anchors, scan.logits, scan.deltas, wanted)
    )
    return {
        "rpn_class_loss": _class_loss(logits, is_positive, used),
        "rpn_bbox_loss": _regression_loss(deltas, anchors, ops.argmax(wanted, axis=2), is_positive, batch),
    }


def _roi_losses(network: IrisNetwork, scan: Scan, batch: Batch) -> tuple[dict[str, Array], Array]:
    config = network.config
    size, limit = scan.deltas.shape[0], config.POST_NMS_ROIS_TRAINING
    proposals, real = [], []
    for index in range(size):
        circles, slots = network.propose(scan, index, limit), tf.range(limit)
        # Gathering with a bound also fills the slots that NMS left empty.
        circles = ops.concatenate([circles, scan.anchors[:1]], axis=0)
        proposals.append(tf.gather(circles, tf.minimum(slots, tf.shape(circles)[0] - 1)))
        real.append(slots < tf.shape(circles)[0] - 1)
    # Jittered true circles let the heads learn before the proposals are any good.
    rois = ops.stop_gradient(ops.concatenate([ops.stack(proposals), batch["jittered"]], axis=1))
    rois = ops.reshape(rois, (size, limit + batch["jittered"].shape[1], 6))
    real = ops.concatenate([ops.stack(real), ops.ones(batch["jittered"].shape[:2], "bool")], axis=1)

    ious = _ious(rois, batch)
    wanted = ious * batch["wanted"][:, None]
    positive = real & (ops.max(wanted, axis=2) >= config.ROI_POSITIVE_IOU)
    negative = real & (ops.max(ious, axis=2) < config.ROI_NEGATIVE_IOU)
    count = min(config.TRAIN_ROIS_PER_IMAGE, rois.shape[1])
    positives = max(1, round(count * config.ROI_POSITIVE_RATIO))
    chance = _chance(batch, rois.shape[1], 1)
    hardness = 0 * chance - np.arange(rois.shape[1], dtype=np.float32) if config.HARD_NEGATIVES else chance
    chosen, is_positive, used = _choose(positive, chance, negative, hardness, positives, count)
    rois, matched = _take(rois, chosen), ops.argmax(_take(wanted, chosen), axis=2)

    logits, deltas = network.classify(scan.levels, rois, config.TRAIN_BN)
    logits, deltas = ops.reshape(logits, (size, count, 2)), ops.reshape(deltas, (size, count, 6))
    terms = {
        "mrcnn_class_loss": _class_loss(logits, is_positive, used),
        "mrcnn_bbox_loss": _regression_loss(deltas, rois, matched, is_positive, batch),
    }
    if config.MASK_HEAD == "features":
        first = (values[:, :positives] for values in (rois, matched, is_positive))
        terms["mrcnn_mask_loss"] = _feature_mask_loss(network, scan, batch, *first)

    refined = decode(rois, deltas)
    odds = ops.where(ops.max(_ious(refined, batch), axis=2) < 0.05, log_odds(logits), _UNCHOSEN)
    alarms = _take(ops.concatenate([refined, odds[..., None]], axis=2), ops.argmax(odds, axis=1))
    return terms, alarms


def _feature_mask_loss(
    network: IrisNetwork, scan: Scan, batch: Batch, rois: Array, matched: Array, is_positive: Array
) -> Array:
    size, count = rois.shape[:2]
    logits = network.mask_from_features(scan.levels, rois, network.config.TRAIN_BN)
    labels = _polar_labels(network, batch["masks"], rois)
    labels = ops.reshape(labels, (size * count, *logits.shape[1:], -1, 2))
    labels = tf.gather(labels, ops.reshape(matched, (-1,)), axis=3, batch_dims=1)
    return _weighted_mean(ops.reshape(_mask_loss(logits, labels), (size, count)), is_positive)


def _crop_losses(network: IrisNetwork, batch: Batch) -> tuple[dict[str, Array], Array]:
    """Two passes, as in inference.

    The second starts from the first one's circles. From jittered true circles, the head would learn to copy
    its start wherever a boundary is hard to see.
    """
    start, look = batch["crop_starts"], network.look(batch["crops"], network.config.TRAIN_BN)
    first, _, circles = _pass_losses(network, batch, look, start)
    reach = _LONGEST_MOVE * start[:, 4:5]
    restart = nest(start + ops.clip(ops.stop_gradient(circles) - start, -reach, reach), ops)
    second, odds, circles = _pass_losses(network, batch, look, restart)
    odds = ops.where(batch["crop_is_iris"] > 0, _UNCHOSEN, odds)
    terms = {name: (first[name] + second[name]) / 2 for name in first}
    terms["surroundings_loss"] = _surroundings_loss(look.surroundings, batch)
    return terms, ops.concatenate([circles, odds[:, None]], axis=1)


def _surroundings_loss(maps: Array, batch: Batch) -> Array:
    """Binary cross-entropy of the first three maps: usable iris, the iris disc and the pupil disc."""
    loss = _mask_loss(maps[..., 0], ops.cast(batch["crop_masks"][:, ::STRIDE, ::STRIDE], "float32") / 255)
    cells, is_iris = np.arange(maps.shape[1], dtype=np.float32) * STRIDE, batch["crop_is_iris"]
    for index, part in enumerate([IRIS, PUPIL]):
        x, y, radius = ops.unstack(tf.gather(batch["crop_circles"], part, axis=1)[..., None, None], axis=1)
        depth = radius - ops.sqrt(ops.square(cells - x) + ops.square(cells[:, None] - y))
        inside = ops.sigmoid(depth / _DISC_SOFTNESS) * is_iris[:, None, None]
        losses = ops.binary_crossentropy(inside, maps[..., index + 1], from_logits=True)
        loss += ops.mean(losses, axis=(1, 2)) * (batch["crop_trusted"][:, index] + 1 - is_iris)
    return 4 * loss


def _pass_losses(
    network: IrisNetwork, batch: Batch, look: Look, start: Array
) -> tuple[dict[str, Array], Array, Array]:
    """The loss terms, log odds and circles of one reading of the crops."""
    reading = network.read(look, start)
    labels = _polar_labels(network, batch["crop_masks"], start[:, None])
    x, y = sheet_points(network.config.mask_sheet, to_iris_units(start, start))
    truth = to_iris_units(batch["crop_circles"], start)
    boundaries = [
        batch["crop_trusted"][:, index] * _boundary_loss(boundary, tf.gather(truth, part, axis=1), x, y)
        for index, (boundary, part) in enumerate([(reading.iris, IRIS), (reading.pupil, PUPIL)])
    ]
    terms = {
        "mrcnn_mask_loss": 8 * _mask_loss(reading.mask_logits, even_clutter(labels)),
        "boundary_loss": boundaries[0] + boundaries[1],
        "verify_loss": ops.binary_crossentropy(batch["crop_is_iris"], reading.score_logits, from_logits=True),
    }
    return terms, reading.score_logits, nest(measured_circles(reading, start), ops)


def _boundary_loss(boundary: Boundary, circle: Array, x: Array, y: Array) -> Array:
    """How far heat, points, stated errors and fitted circle are from a true `[N, (x, y, r)]`."""

    def distance(x: Array, y: Array, circle: Array) -> Array:
        squared = ops.square(x - circle[:, 0]) + ops.square(y - circle[:, 1])
        return ops.abs(ops.sqrt(squared + 1e-8) - circle[:, 2])

    heat = ops.softmax(-0.5 * ops.square(distance(x, y, circle[..., None, None]) / _HEAT_WIDTH), axis=1)
    heat_loss = ops.sum(heat * (ops.log(heat + 1e-9) - boundary.log_heat), axis=1)
    off = distance(boundary.x, boundary.y, circle[..., None])
    # Laplace likelihood, for the stated error alone; its ratio form is zero at the best.
    ratio = (ops.stop_gradient(off) + 0.002) * ops.exp(-boundary.log_error)
    per_column = 0.2 * heat_loss + 2 * off + 0.05 * (ratio - ops.log(ratio) - 1)
    # The logarithm keeps the guessed circles of dark eyes from drowning the exact ones.
    error = ops.sqrt(ops.sum(ops.square(boundary.circle - circle), axis=1) + 1e-5)
    return ops.mean(per_column, axis=1) + 0.25 * ops.log1p(error / 0.03)


def _polar_labels(network: IrisNetwork, masks: Array, circles: Array) -> Array:
    """Unwraps uint8 label maps with the layer that unwraps features."""
    return PolarRoI(network.config.mask_sheet).call([ops.cast(masks, "float32")], circles) / 255


def even_clutter(labels: Array) -> Array:
    """Polar labels in which a little clutter weighs more for each cell than much of it does.

    Otherwise a few heavily covered irises would teach all that is learnt about it.
    """
    usable, weight = ops.unstack(labels, axis=-1)
    extra = ops.relu(weight - ORDINARY_WEIGHT / 255) * (1 - usable)
    gain = ops.maximum(0.08 / (ops.mean(extra, axis=(1, 2), keepdims=True) + 0.015), 0.6)
    return ops.stack([usable, weight + extra * (gain - 1)], axis=-1)


def _mask_loss(logits: Array, labels: Array) -> Array:
    """Mean binary cross-entropy of each polar mask against `[..., (usable, weight)]`."""
    losses = ops.binary_crossentropy(labels[..., 0], logits, from_logits=True)
    return ops.mean(losses * labels[..., 1], axis=(1, 2)) * (255 / ORDINARY_WEIGHT)


def _ious(circles: Array, batch: Batch) -> Array:
    """The paper's IoU of `[B, N, 6]` circles with each iris, `[B, N, irises]`."""
    iris, pupil = square_ious(circles[:, :, None], batch["circles"][:, None], ops)
    return (iris + pupil) / 2 * batch["present"][:, None]


def _chance(batch: Batch, count: int, stream: int) -> Array:
    seeds = ops.unstack(batch["seeds"])
    return ops.stack([tf.random.stateless_uniform([count], ops.stack([seed, stream])) for seed in seeds])


def _choose(
    positive: Array,
    positive_rank: Array,
    negative: Array,
    negative_rank: Array,
    most_positive: int,
    count: int,
) -> tuple[Array, Array, Array]:
    """Fills `count` slots with the highest-ranked positives, then negatives.

    Returns their indices, and 1.0 where a slot holds a positive and where it holds either.
    """
    ranks = ops.where(positive, positive_rank, _UNCHOSEN)
    positive &= ranks >= tf.math.top_k(ranks, max(most_positive, 1)).values[:, -1:]
    ranks = ops.where(positive, -_UNCHOSEN, ops.where(negative, negative_rank, _UNCHOSEN))
    chosen = tf.math.top_k(ops.stop_gradient(ranks), count).indices
    is_positive, used = (
        ops.cast(_take(flags, chosen), "float32") for flags in (positive, positive | negative)
    )
    return chosen, is_positive, used


def _take(values: Array, indices: Array) -> Array:
    return tf.gather(values, indices, batch_dims=1)


def _class_loss(logits: Array, is_positive: Array, used: Array) -> Array:
    losses = ops.sparse_categorical_crossentropy(ops.cast(is_positive, "int32"), logits, from_logits=True)
    return _weighted_mean(losses, used)


def _regression_loss(
    deltas: Array, sources: Array, matched: Array, is_positive: Array, batch: Batch
) -> Array:
    """Smooth L1 over the positives. A circle that is not trusted teaches nothing."""
    targets = get_deltas(sources, _take(batch["circles"], matched), ops) / DELTA_UNITS
    weights = tf.gather(_take(batch["trusted"], matched), [0, 0, 1, 1, 0, 1], axis=2) * is_positive[..., None]
    losses = keras.losses.huber(targets[..., None], deltas[..., None])
    return _weighted_mean(*(ops.reshape(values, (deltas.shape[0], -1)) for values in (losses, weights)))


def _weighted_mean(values: Array, weights: Array) -> Array:
    return ops.sum(values * weights, axis=1) / ops.maximum(ops.sum(weights, axis=1), 1.0)
