"""Binary iris codes, alone and packed side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mrcnn_iris.errors import IrisError

SHORT_BITS = 512
"""How many of a template's bits make its short code."""


@dataclass(frozen=True, eq=False)
class Template:
    """A code, where it is usable, and what made it. Columns run anticlockwise, as in the strip."""

    code: np.ndarray = field(repr=False)
    """bool `[rows, angle, C]`."""
    mask: np.ndarray = field(repr=False)
    """bool, shaped like the code; true for a usable bit."""
    encoder: str
    """The `fingerprint` of the encoder."""
    refined: bool = False
    """Whether several images went into it. Such templates have their own threshold."""

    @property
    def signs(self) -> np.ndarray:
        """The code as float32 −1 and 1, and 0 where it is masked."""
        return (2 * self.code.astype(np.float32) - 1) * self.mask

    @cached_property
    def redundancy(self) -> float:
        """How many of its bits are worth one independent bit: the sum of their squared correlations.

        It grows as an iris is blurred or plain, which is when strangers agree by chance.
        """
        rows, columns, channels = self.code.shape
        size = (rows + rows // 4, columns)
        spectra = np.fft.rfft2(self.signs.transpose(2, 0, 1), size)
        products = np.fft.irfft2(spectra[:, None] * spectra.conj(), size)
        near = products[:, :, np.r_[-(rows // 4) : rows // 4 + 1]][
            ..., np.r_[-(columns // 8) : columns // 8 + 1]
        ]
        return max(channels * float((near**2).sum()) / max(int(self.mask.sum()), 1) ** 2, 1.0)

    def turned(self, shift: int) -> Template:
        """The template of the same eye, turned anticlockwise by `shift` columns."""
        return replace(self, code=np.roll(self.code, shift, 1), mask=np.roll(self.mask, shift, 1))


class Bank(NamedTuple):
    """N templates of one encoder, packed for the matcher."""

    codes: np.ndarray
    """uint64 `[N, words]`."""
    masks: np.ndarray
    redundancy: np.ndarray
    encoder: str

    @classmethod
    def of(cls, templates: Sequence[Template]) -> Bank:
        for template in templates:
            check_encoder(template.encoder, templates[0].encoder)
        return cls(
            np.stack([pack(template.code) for template in templates]).view(np.uint64),
            np.stack([pack(template.mask) for template in templates]).view(np.uint64),
            np.array([template.redundancy for template in templates]),
            templates[0].encoder,
        )


def check_encoder(given: str, expected: str) -> None:
    if given != expected:
        raise IrisError(
            f"templates of different encoders ({given} and {expected}) cannot be compared;"
            " encode both images with the same one"
        )


def pack(bits: np.ndarray) -> np.ndarray:
    """`[rows, angle, C]` as bytes, one column after another, so that a turn moves whole bytes."""
    return np.packbits(bits.transpose(1, 0, 2))


def unpack(data: bytes, shape: Sequence[int]) -> np.ndarray:
    """The inverse of `pack`."""
    rows, columns, channels = shape
    return (
        np.unpackbits(np.frombuffer(data, np.uint8))
        .view(bool)
        .reshape(columns, rows, channels)
        .transpose(1, 0, 2)
    )


def pack_turned(bits: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """`pack` at each shift, uint64 `[shifts, words]`."""
    columns = pack(bits).reshape(bits.shape[1], -1)
    return (
        columns[np.arange(len(columns)) - shifts[:, None] % len(columns)]
        .reshape(len(shifts), -1)
        .view(np.uint64)
    )
