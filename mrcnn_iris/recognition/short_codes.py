"""A few of a template's bits, which pick candidates from a large gallery for the exact matcher."""

import numpy as np

from mrcnn_iris.recognition.matching import search_shifts
from mrcnn_iris.recognition.template import SHORT_BITS, Template


def short_positions(shape: tuple[int, ...]) -> np.ndarray:
    """`[(row, column, channel), SHORT_BITS]`, spread evenly over the rows that lids hide least."""
    rows, columns, channels = shape
    index = np.arange(SHORT_BITS)
    row = rows / 8 + (index * 0.618034 % 1) * rows * 5 / 8
    return np.array([row, index * columns / SHORT_BITS, index % channels]).astype(np.int32)


def short_code(template: Template, positions: np.ndarray) -> bytes:
    return np.packbits(template.code[tuple(positions)]).tobytes()


def shortlist(
    probe: Template, codes: np.ndarray, positions: np.ndarray, count: int, max_rotation: float
) -> np.ndarray:
    """The indices of the `count` short codes, uint64 `[N, words]`, that are most like a probe."""
    from mrcnn_iris.recognition.kernels import best_evidence

    row, column, channel = positions
    columns = probe.code.shape[1]
    turned = (column - search_shifts(columns, max_rotation)[:, None]) % columns
    code, mask = (
        np.ascontiguousarray(np.packbits(bits[row, turned, channel], axis=1)).view(np.uint64)
        for bits in (probe.code, probe.mask)
    )
    return np.argpartition(-best_evidence(code, mask, codes), count - 1)[:count]
