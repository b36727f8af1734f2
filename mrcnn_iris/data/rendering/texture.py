"""The pattern of an iris, in rubber-sheet coordinates."""

from functools import lru_cache

import cv2
import numpy as np

from mrcnn_iris.geometry.rubber_sheet import STRIP, STRIP_SHAPE


@lru_cache(maxsize=64)
def iris_texture(identity: int) -> np.ndarray:
    """Log brightness `[64, 512]`. Every feature is drawn anew, so that two identities share nothing."""
    rng = np.random.default_rng([identity, 0])
    rows, columns = STRIP_SHAPE
    depth = STRIP.depths[:, None]

    def noise(radial: int, angular: int) -> np.ndarray:
        """Noise with so many cells along each axis, that joins up around the circle."""
        cells = rng.standard_normal((radial + 1, angular), np.float32)
        start = rng.uniform(0, 1, 2)
        matrix = np.array([[angular / columns, 0, start[0]], [0, (radial - 1) / rows, start[1]]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(cells, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_WRAP)

    past_collarette = depth - rng.uniform(0.25, 0.42) - 0.05 * noise(1, 26)
    ridge = np.exp(-((past_collarette / 0.06) ** 2))
    fibres = 0.1 * noise(4, 230) + 0.08 * noise(5, 110)
    blotches = 0.07 * noise(18, 90) + 0.09 * noise(9, 44) + 0.06 * noise(5, 18)
    crypts = (noise(7, 64) - 1.5 + 0.8 * np.exp(-(((past_collarette - 0.12) / 0.2) ** 2))).clip(0, 0.6)
    furrows = (noise(30, 9) - 0.7).clip(0, 1) * (4 * depth - 2.2).clip(0, 1)
    weights = rng.uniform(0.6, 1.3, 4).astype(np.float32)
    texture = weights[0] * fibres + blotches + 0.18 * weights[1] * ridge
    texture -= 0.75 * weights[2] * crypts + 0.22 * weights[3] * furrows
    return (texture - texture.mean()).astype(np.float32)
