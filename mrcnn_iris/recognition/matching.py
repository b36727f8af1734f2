"""Masked Hamming distance at the best rotation, allowing for how many bits were compared."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrcnn_iris.errors import ConfigError
from mrcnn_iris.recognition.template import Bank, Template, check_encoder, pack_turned

MAX_ROTATION = 45.0
"""Degrees searched each way by default. 180 is the full circle."""
USUAL_BITS = 150
"""With this many independent bits to compare, the distance is the plain Hamming distance."""
_TOO_FEW_BITS = 15
"""So few independent bits are no evidence. Discounting them makes the score's tail follow the binomial's."""
_COMPILE_FROM = 2**24
"""Words to compare, from which loading the compiled loop pays."""
_WARM_FROM = 2**17
"""The same, once numba has been imported."""
_CHUNK = 256


class Matches(NamedTuple):
    """Each `[probes, N]`."""

    distance: np.ndarray
    """0 for equal codes, a little under 0.5 for strangers, infinite where too little is shared."""
    shift: np.ndarray
    """Columns by which the bank's eye is turned anticlockwise from the probe's."""


def match(
    probes: Sequence[Template], bank: Bank, max_rotation: float = MAX_ROTATION, plain: bool = False
) -> Matches:
    """Compares each probe with each template of a bank. `plain` gives the uncorrected Hamming distance."""
    distance = np.empty((len(probes), len(bank.codes)), np.float32)
    shift = np.empty(distance.shape, np.int16)
    for index, probe in enumerate(probes):
        check_encoder(probe.encoder, bank.encoder)
        shifts = search_shifts(probe.code.shape[1], max_rotation)
        turned = pack_turned(probe.code, shifts), pack_turned(probe.mask, shifts)
        count = _count_bits
        if distance.size * turned[0].size >= (_WARM_FROM if "numba" in sys.modules else _COMPILE_FROM):
            from mrcnn_iris.recognition.kernels import count_bits as count
        for start in range(0, len(bank.codes), _CHUNK):
            part = slice(start, start + _CHUNK)
            differing, compared = count(*turned, bank.codes[part], bank.masks[part])
            best = _evidence(differing, compared, plain).argmax(axis=1)
            differing, compared = (counts[np.arange(len(best)), best] for counts in (differing, compared))
            hamming = np.where(compared > 0, differing / np.maximum(compared, 1), np.inf)
            independent = compared / np.sqrt(probe.redundancy * bank.redundancy[part])
            distance[index, part] = hamming if plain else _corrected(hamming, independent)
            shift[index, part] = shifts[best]
    return Matches(distance, shift)


def distance_table(
    rows: Sequence[Template | None],
    columns: Sequence[Template | None],
    max_rotation: float = MAX_ROTATION,
    plain: bool = False,
) -> np.ndarray:
    """The distance of every pair. None stands for a failure, which is infinitely far from all."""
    table = np.full((len(rows), len(columns)), np.inf, np.float32)
    if any(rows) and any(columns):
        present = np.ix_(*([one is not None for one in side] for side in (rows, columns)))
        bank = Bank.of([one for one in columns if one])
        table[present] = match([one for one in rows if one], bank, max_rotation, plain).distance
    return table


def match_pair(a: Template, b: Template, max_rotation: float = MAX_ROTATION) -> tuple[float, float]:
    """The distance, and the degrees by which `b` is turned anticlockwise from `a`, finer than a column."""
    bank = Bank.of([b])
    distance, shift = (values.item() for values in match([a], bank, max_rotation))
    around = shift + np.arange(-1, 2)
    counts = _count_bits(pack_turned(a.code, around), pack_turned(a.mask, around), bank.codes, bank.masks)
    before, peak, after = _evidence(*counts, plain=False)[0].tolist()
    if distance > 0 and -math.inf < min(before, after) and max(before, after) < peak:
        shift += (after - before) / (2 * (2 * peak - before - after))
    return distance, 360 * shift / a.code.shape[1]


def search_shifts(columns: int, max_rotation: float) -> np.ndarray:
    """The shifts that cover a rotation each way, smallest first."""
    check_rotation(max_rotation)
    reach = math.ceil(columns * max_rotation / 360)
    return np.array(sorted(range(-reach, reach + 1), key=abs)[:columns])


def check_rotation(max_rotation: float) -> None:
    if not 0 <= max_rotation <= 180:
        raise ConfigError(f"expected a rotation range from 0 to 180 degrees, got {max_rotation}")


def to_score(distance: np.ndarray) -> np.ndarray:
    """A distance in standard deviations from chance. At one shift, strangers' scores are near N(0, 1)."""
    return np.arctanh((1 - 2 * distance).clip(-1 + 1e-7, 1 - 1e-7)) * USUAL_BITS**0.5


def to_distance(score: np.ndarray) -> np.ndarray:
    """The inverse of `to_score`."""
    return (1 - np.tanh(score / USUAL_BITS**0.5)) / 2


def _corrected(hamming: np.ndarray, independent: np.ndarray) -> np.ndarray:
    """Daugman's correction for overlap, made on Fisher's scale so that it stays between 0 and 1."""
    bits = np.maximum(independent - _TOO_FEW_BITS, 0)
    distance = to_distance(to_score(hamming) * np.sqrt(bits / USUAL_BITS))
    return np.where(bits > 0, distance * (hamming > 0), np.inf)


def _evidence(differing: np.ndarray, compared: np.ndarray, plain: bool) -> np.ndarray:
    """What the best shift maximises."""
    bits = np.maximum(compared, 1, dtype=np.float32)
    lead = (compared - 2 * differing).astype(np.float32)
    return np.where(compared > 0, lead / (bits if plain else np.sqrt(bits)), -np.inf)


def _count_bits(
    turned_codes: np.ndarray, turned_masks: np.ndarray, codes: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`kernels.count_bits`, without its start-up."""
    both = masks[:, None] & turned_masks
    unequal = (codes[:, None] ^ turned_codes) & both
    return np.bitwise_count(unequal).sum(-1, np.int32), np.bitwise_count(both).sum(-1, np.int32)
