"""Popcount loops, compiled by numba. Importing them costs more than a small job does in NumPy."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from mrcnn_iris.recognition.template import SHORT_BITS

_SHORT_WORDS = SHORT_BITS // 64
"""A constant, so that the loop over a short code is unrolled."""


def _count_ones(typing_context: Any, word: Any) -> tuple[Any, Any]:
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


_popcount: Any = intrinsic(_count_ones)


@numba.njit(cache=True, nogil=True)
def count_bits(
    turned_codes: np.ndarray, turned_masks: np.ndarray, codes: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Bits that differ and bits compared, each `[N, shifts]`."""
    differing = np.empty((len(codes), len(turned_codes)), np.int32)
    compared = np.empty_like(differing)
    for n in range(len(codes)):
        for shift in range(len(turned_codes)):
            unequal = shared = 0
            for word in range(codes.shape[1]):
                both = masks[n, word] & turned_masks[shift, word]
                shared += _popcount(both)
                unequal += _popcount((codes[n, word] ^ turned_codes[shift, word]) & both)
            differing[n, shift], compared[n, shift] = unequal, shared
    return differing, compared


@numba.njit(cache=True, nogil=True, fastmath=True)
def best_evidence(turned_codes: np.ndarray, turned_masks: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each code without a mask, the lead of equal over unequal bits at the best shift, in deviations."""
    compared = np.zeros(len(turned_codes), np.float32)
    for shift in range(len(turned_codes)):
        for word in turned_masks[shift]:
            compared[shift] += _popcount(word)
    scales = 1 / np.sqrt(compared + 1)
    evidence = np.empty(len(codes), np.float32)
    for n in range(len(codes)):
        best = np.float32(0)
        for shift in range(len(turned_codes)):
            unequal = 0
            for word in range(_SHORT_WORDS):
                unequal += _popcount((codes[n, word] ^ turned_codes[shift, word]) & turned_masks[shift, word])
            best = max(best, (compared[shift] - np.float32(2 * unequal)) * scales[shift])
        evidence[n] = best
    return evidence
