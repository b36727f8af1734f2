import matplotlib.pyplot as plt
import numpy as np
import pytest

from mrcnn_iris import visualize
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.segmentation.iris import Iris

EYE = render_eye(0)
IRIS = Iris.from_mask(EYE.image, EYE.circles, EYE.mask, 0.9)


@pytest.fixture(autouse=True)
def no_window():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_instances_are_drawn_in_the_images_own_coordinates():
    ax = visualize.display_instances(
        EYE.image, EYE.circles[None], EYE.mask[..., None], [1], ["BG", "iris"], [0.9]
    )
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 319.5), (239.5, -0.5))
    assert [text.get_text() for text in ax.texts] == ["iris 0.900"]


@pytest.mark.parametrize("irises", [[], [IRIS]])
def test_irises_on_a_grey_image_under_any_title(irises):
    ax = visualize.display_irises(EYE.image[..., 0], irises, title=r"$\nonsense$.jpg")
    ax.figure.canvas.draw()
    assert len(ax.texts) == len(irises)


def test_boxes_in_place_of_circles_are_refused():
    with pytest.raises(ValueError, match=r"\[N, 6\]"):
        visualize.display_instances(EYE.image, np.zeros((3, 4)))


def test_a_wholly_usable_mask_is_white():
    figure = visualize.display_strips([IRIS.strip], [np.ones((64, 512, 1), bool)])
    assert figure.axes[1].images[0].get_clim() == (0, 1)


def test_refinement_panels_have_one_shape_whatever_the_masks_size():
    rough = np.ones((20, 240), bool)
    figure = visualize.display_refinement(IRIS.strip, rough, rough & (np.arange(240) < 120))
    figure.canvas.draw()
    assert [ax.bbox.width / ax.bbox.height for ax in figure.axes] == pytest.approx([8, 8, 8])
    assert "50%" in figure.axes[2].get_title()


def test_proposals_are_dotted_beside_their_refinements():
    ax = visualize.draw_circles(EYE.image, EYE.circles + 30, EYE.circles)
    assert [patch.get_linestyle() for patch in ax.patches] == [":", ":", "-", "-"]
    assert ax.patches[2].radius == EYE.circles[4] and ax.get_xlim() == (-0.5, 319.5)
