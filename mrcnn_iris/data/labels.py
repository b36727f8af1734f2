"""What is known about the irises in one image."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Labels:
    """The N irises of one image. N is 0 only where the annotation says that the image holds none."""

    circles: np.ndarray
    """float32 `[N, 6]`. Where a circle is not trusted this is still the best guess, pupil inside iris."""
    masks: np.ndarray | None
    """bool `[H, W, N]`, true for usable iris; None where only circles are labelled."""
    trusted: np.ndarray
    """bool `[N, (iris, pupil)]`. A circle that is not trusted trains no regression and is not scored."""
    pupil_marked: np.ndarray
    """bool `[N]`; false where a mask covers the pupil too, so that it says nothing near the centre."""
    clutter: np.ndarray | None = None
    """bool `[H, W]`: where lashes, glare or a frame hide an iris, if that is known."""

    @classmethod
    def exact(cls, circles: np.ndarray, masks: np.ndarray | None = None) -> Labels:
        """Labels that can be trusted throughout."""
        circles = np.asarray(circles, np.float32).reshape(-1, 6)
        return cls(circles, masks, np.ones((len(circles), 2), bool), np.ones(len(circles), bool))

    def __len__(self) -> int:
        return len(self.circles)
