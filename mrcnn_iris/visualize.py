"""Pictures for notebooks, named as in matterport's `visualize`.

Every function draws on a new figure, or on `ax` where it takes one, and leaves showing it to the caller.
"""

import math
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from mrcnn_iris.geometry.circles import IRIS, PUPIL
from mrcnn_iris.images import ImageSource, read_image
from mrcnn_iris.reports.overlay import draw_overlay
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.results import joint_mask


def display_images(
    images: Sequence[np.ndarray], titles: Sequence[str] | None = None, cols: int = 4, cmap: str = "gray"
) -> Figure:
    """A grid of images, masks or feature maps."""
    cols = max(1, min(cols, len(images)))
    rows = max(1, math.ceil(len(images) / cols))
    aspect = max((image.shape[0] / image.shape[1] for image in images), default=1)
    figure, axes = plt.subplots(
        rows, cols, figsize=(12, rows * (12 / cols * aspect + 0.4)), squeeze=False, layout="constrained"
    )
    for ax in axes.flat[len(images) :]:
        ax.axis("off")
    for index, (ax, image) in enumerate(zip(axes.flat, images, strict=False)):
        limits = {"bool": (0, 1), "uint8": (0, 255)}.get(image.dtype.name, (None, None))
        ax.imshow(image, cmap=cmap, vmin=limits[0], vmax=limits[1])
        ax.set(xticks=[], yticks=[])
        ax.set_title(titles[index] if titles else "", fontsize=10, parse_math=False)
    return figure


def display_instances(
    image: ImageSource,
    circles: np.ndarray,
    masks: np.ndarray | None = None,
    class_ids: np.ndarray | None = None,
    class_names: Sequence[str] | None = None,
    scores: Sequence[float] | np.ndarray | None = None,
    title: str = "",
    figsize: tuple[float, float] = (8, 6),
    ax: Axes | None = None,
) -> Axes:
    """Draws a result of `IrisRCNN.detect`: `circles` `[N, 6]` in place of boxes, and `masks` `[H, W, N]`."""
    image, circles = read_image(image), _double_circles(circles)
    overlay = draw_overlay(image, circles, masks)
    ax = _show(overlay, image.shape, title, figsize, ax)
    for index, (x, y, radius) in enumerate(circles[:, IRIS]):
        name = "" if class_ids is None or class_names is None else class_names[class_ids[index]]
        if caption := (name if scores is None else f"{name} {scores[index]:.3f}").strip():
            box = {"facecolor": "black", "alpha": 0.6, "linewidth": 0}
            ax.text(
                x, max(y - radius, 0), caption, color="white", ha="center", va="top", bbox=box, clip_on=True
            )
    return ax


def display_irises(
    image: ImageSource, irises: Sequence[Iris], title: str = "", ax: Axes | None = None
) -> Axes:
    """Draws a result of `mrcnn_iris.segment`."""
    image = read_image(image)
    circles, scores = np.array([iris.circles for iris in irises]), [iris.score for iris in irises]
    return display_instances(
        image, circles, joint_mask(irises, image.shape), scores=scores, title=title, ax=ax
    )


def display_strips(
    strips: Sequence[np.ndarray] | np.ndarray, masks: Sequence[np.ndarray] | np.ndarray
) -> Figure:
    """Each of N normalised irises beside its mask."""
    panels = [
        panel for strip, mask in zip(strips, masks, strict=True) for panel in (strip, np.squeeze(mask) > 0)
    ]
    return display_images(panels, ["Strip", "Usable iris"] * len(strips), cols=2)


def display_refinement(strip: np.ndarray, rough: np.ndarray, refined: np.ndarray) -> Figure:
    """A strip, its rough mask and its refined mask, side by side. The masks are bool, of any polar size."""
    aspect = strip.shape[0] / strip.shape[1]
    figure = display_images(
        [strip, rough, refined],
        ["Strip", f"Rough mask: {rough.mean():.0%} usable", f"Refined mask: {refined.mean():.0%} usable"],
        cols=3,
    )
    figure.set_figheight(4 * aspect + 0.7)
    for ax, panel in zip(figure.axes, (strip, rough, refined), strict=True):
        ax.set_aspect(aspect * panel.shape[1] / panel.shape[0])
    return figure


def draw_circles(
    image: ImageSource,
    circles: np.ndarray,
    refined: np.ndarray | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Anchors or proposals `[N, 6]`, a colour each. Given `refined`, they are dotted and it is solid."""
    image, circles = read_image(image), _double_circles(circles)
    ax = _show(image, image.shape, title, (8, 6), ax)
    stages = [(circles, "-")] if refined is None else [(circles, ":"), (_double_circles(refined), "-")]
    for stage, style in stages:
        for index, double in enumerate(stage):
            colour = tuple(hsv_to_rgb((index / len(stage), 0.8, 1)))
            for x, y, radius in (double[IRIS], double[PUPIL]):
                ax.add_artist(Circle((x, y), radius, fill=False, edgecolor=colour, linestyle=style))
    return ax


def _double_circles(circles: np.ndarray) -> np.ndarray:
    circles = np.asarray(circles, np.float32)
    if circles.size and circles.shape[-1] != 6:
        raise ValueError(f"expected double circles [N, 6], such as r['circles'], got {circles.shape}")
    return circles.reshape(-1, 6)


def _show(
    pixels: np.ndarray, shape: tuple[int, ...], title: str, figsize: tuple[float, float], ax: Axes | None
) -> Axes:
    """Shows pixels so that the axes count those of an image `shape`."""
    if ax is None:
        _, ax = plt.subplots(figsize=figsize, layout="constrained")
    ax.imshow(pixels, extent=(-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5))
    ax.set_title(title, parse_math=False)
    ax.axis("off")
    return ax
