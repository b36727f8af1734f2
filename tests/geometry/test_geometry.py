import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrcnn_iris.geometry.anchors import anchor_grid, apply_deltas, get_deltas
from mrcnn_iris.geometry.circles import IRIS, disc_iou, disc_mask, nest, square_ious, transform
from mrcnn_iris.geometry.rubber_sheet import Sheet, unwrap
from mrcnn_iris.geometry.window import Window, centred, view

place, offset = st.floats(70, 130), st.floats(-12, 12)
loose = st.builds(
    lambda x, y, dx, dy, r, ratio: np.array([x, y, x + dx, y + dy, r, r * ratio]),
    *(place, place, offset, offset, st.floats(20, 45), st.floats(0.1, 1.2)),
)
double_circles = loose.map(nest)
# Each pixel holds its own (x, y).
COORDINATES = np.dstack(np.meshgrid(*[np.arange(200, dtype=np.float32)] * 2))


@given(double_circles, double_circles)
def test_deltas_invert(source, target):
    assert apply_deltas(source, get_deltas(source, target)) == pytest.approx(target)


def test_deltas_follow_equations_1_to_3():
    moved = apply_deltas(np.array([10.0, 20, 11, 21, 8, 2]), np.array([1, -1, 0.5, 2, np.log(2), np.log(3)]))
    assert moved == pytest.approx([18, 12, 12, 25, 16, 6])


def test_fifteen_anchors_at_each_location():
    anchors = anchor_grid(2, 3, 8, (1, 2, 3, 4, 10), (0.1, 0.2, 0.5)).reshape(2, 3, 15, 6)
    assert (anchors[1, 2, :, :4] == [16, 8, 16, 8]).all()
    assert anchors[0, 0, -3:, 4:].tolist() == [[10, 1], [10, 2], [10, 5]]


def test_iou_of_circumscribed_squares():
    iris, pupil = square_ious(np.array([0.0, 0, 0, 0, 10, 2]), np.array([10.0, 0, 1, 0, 10, 4]))
    assert (iris, pupil) == pytest.approx((1 / 3, 1 / 4))


@given(double_circles, double_circles)
def test_disc_iou_agrees_with_counting_pixels(a, b):
    first, second = disc_mask(a[IRIS], (200, 200)), disc_mask(b[IRIS], (200, 200))
    assert disc_iou(a[IRIS], b[IRIS]) == pytest.approx(
        (first & second).sum() / (first | second).sum(), abs=0.02
    )


@given(loose)
def test_a_nested_pupil_lies_inside_its_iris(circles):
    nested = nest(circles)
    assert np.hypot(*(nested[:2] - nested[2:4])) + nested[5] < nested[4]
    assert nest(nested) == pytest.approx(nested)
    assert (nested[IRIS] == circles[IRIS]).all()


@given(double_circles, st.floats(-180, 180), st.floats(0.2, 5))
def test_transform_inverts(circles, degrees, scale):
    matrix = cv2.getRotationMatrix2D((3, 4), degrees, scale)
    moved = transform(circles, matrix)
    assert moved[4] == pytest.approx(scale * circles[4])
    assert transform(moved, cv2.invertAffineTransform(matrix)) == pytest.approx(circles, abs=1e-3)


def test_a_strip_starts_at_the_pupil_at_three_oclock_and_runs_anticlockwise():
    strip = unwrap(COORDINATES, np.array([100, 100, 104, 98, 60, 20], np.float32))
    assert strip.shape == (64, 512, 2)
    assert strip[0, 0] == pytest.approx([124, 98], abs=0.4)
    assert strip[-1, 0] == pytest.approx([160, 100], abs=0.4)
    assert strip[-1, 128] == pytest.approx([100, 40], abs=0.4)


@given(double_circles)
def test_wrap_inverts_sample(circles):
    sheet = Sheet(40, 128, 8)
    strip = sheet.sample(Window(COORDINATES, np.eye(2, 3)), circles)
    for axis in (0, 1):
        back = sheet.wrap(strip[..., axis], circles, (200, 200), np.nan)
        assert np.isfinite(back[disc_mask(circles[IRIS] * (1, 1, 1.39), back.shape)]).all()
        assert np.isnan(back[~disc_mask(circles[IRIS] * (1, 1, 1.41), back.shape)]).all()
        assert np.nanmax(np.abs(back - COORDINATES[..., axis])) < 0.07 * circles[4]  # Half of the widest row.


@given(place, place, st.floats(0.08, 3))
def test_a_view_keeps_pixel_centres(x, y, scale):
    window = view(COORDINATES, centred(x, y, scale, 5), (5, 5))
    assert window.pixels[2, 2] == pytest.approx([x, y], abs=0.2)


def test_a_reduced_view_does_not_alias():
    stripes = np.tile(np.uint8([0, 0, 255]), (900, 300))
    assert view(stripes, centred(450, 450, 0.1, 32), (32, 32)).pixels.std() < 12
