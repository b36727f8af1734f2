import numpy as np
import pytest
from PIL import Image

from mrcnn_iris.errors import DatasetError
from mrcnn_iris.geometry.circles import IRIS, disc_mask
from mrcnn_iris.utils import Dataset


@pytest.fixture
def labels_of(tmp_path, eye, save):
    """Loads eye 0, or the image at `path`, with the given labels."""

    def load(path=None, **labels):
        dataset = Dataset()
        dataset.add_image("eyes", 0, path or save(tmp_path / "eye.png", eye(0).image), **labels)
        dataset.prepare()
        return dataset.load_labels(0)

    return load


def test_a_matterport_subclass_gets_its_circles_fitted(eye):
    class Eyes(Dataset):
        def load_image(self, image_id):
            return np.hstack([eye(0).image, eye(1).image])

        def load_mask(self, image_id):
            blank = np.zeros_like(eye(0).mask)
            masks = [np.hstack(pair) for pair in ((eye(0).mask, blank), (blank, blank), (blank, eye(1).mask))]
            return np.dstack(masks).astype(np.uint8), np.ones(3, np.int32)

    dataset = Eyes()
    dataset.add_class("eyes", 1, "iris")
    dataset.add_image("eyes", image_id=0, path=None)
    dataset.prepare()
    labels = dataset.load_labels(0)
    assert dataset.class_names == ["BG", "iris"] and dataset.map_source_class_id("eyes.1") == 1
    assert labels.masks.shape == (96, 256, 2) and labels.trusted.all()
    shift = np.array([128, 0, 128, 0, 0, 0])
    np.testing.assert_allclose(labels.circles, [eye(0).circles, eye(1).circles + shift], atol=1)


def test_unlabelled_is_not_negative(labels_of, save, tmp_path):
    assert labels_of() is None
    assert len(labels_of(circles=[])) == 0
    assert len(labels_of(mask=save(tmp_path / "m.png", np.zeros((96, 128), bool)))) == 0


def test_given_circles_are_kept_with_and_without_a_mask(labels_of, eye, save, tmp_path):
    circles = eye(0).circles + 1
    alone, both = (
        labels_of(circles=circles),
        labels_of(circles=circles, mask=save(tmp_path / "m.png", eye(0).mask)),
    )
    assert alone.masks is None and both.pupil_marked.all()
    np.testing.assert_array_equal(both.masks[..., 0], eye(0).mask)
    np.testing.assert_allclose([alone.circles[0], both.circles[0]], [circles, circles])


def test_a_mask_over_a_drawn_pupil_leaves_the_circle_trusted(labels_of, eye, save, tmp_path):
    mask = save(tmp_path / "m.png", disc_mask(eye(0).circles[IRIS], (96, 128)))
    labels = labels_of(circles=eye(0).circles, mask=mask)
    assert labels.trusted.all() and not labels.pupil_marked.any()


def test_an_unknown_pupil_is_guessed_and_not_trusted(labels_of):
    labels = labels_of(circles=[60, 50, np.nan, np.nan, 20, np.nan])
    assert labels.trusted.tolist() == [[True, False]] and labels.circles.tolist() == [[60, 50, 60, 50, 20, 7]]


@pytest.mark.parametrize(
    ("circles", "cause"),
    [
        ([60, 50, 30, 60, 50, 10], "the order is"),
        ([60, 50, 60, 50, np.nan, 10], "not well inside"),
        ([60, 50, 30], r"\[N, 6\]"),
        ([600, 50, 600, 50, 30, 10], "outside the 128×96 image"),
    ],
)
def test_impossible_circles_name_the_image(labels_of, circles, cause):
    with pytest.raises(DatasetError, match=f"eye.png.*{cause}"):
        labels_of(circles=circles)


def test_labels_that_contradict_their_image_or_each_other(labels_of, eye, save, tmp_path):
    mask = save(tmp_path / "m.png", eye(0).mask)
    with pytest.raises(DatasetError, match=r"128×96, but .*half.png is 64×48"):
        labels_of(mask=save(tmp_path / "half.png", eye(0).mask[::2, ::2]))
    with pytest.raises(DatasetError, match="EXIF"):
        labels_of(mask=save(tmp_path / "side.png", eye(0).mask.T))
    with pytest.raises(DatasetError, match="outside its iris circle"):
        labels_of(mask=mask, circles=[10, 10, 10, 10, 9, 3])
    with pytest.raises(DatasetError, match="no iris"):
        labels_of(mask=mask, circles=[])


@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (8, 3)])
@pytest.mark.parametrize("mask_as_stored", [False, True])
def test_a_mask_follows_the_exif_rotation(labels_of, eye, save, tmp_path, orientation, turns, mask_as_stored):
    exif = Image.Exif()
    exif[274] = orientation
    photo = save(tmp_path / "phone.jpg", np.rot90(eye(0).image, turns), exif=exif)
    mask = save(tmp_path / "m.png", np.rot90(eye(0).mask, turns * mask_as_stored))
    np.testing.assert_array_equal(labels_of(photo, mask=mask).masks[..., 0], eye(0).mask)
