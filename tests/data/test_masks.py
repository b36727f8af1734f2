import cv2
import numpy as np
import pytest
from PIL import Image

from mrcnn_iris.data.masks import are_iris_black, mask_likeness, read_mask, read_parts
from mrcnn_iris.errors import DatasetError


def palette(values):
    picture = Image.fromarray(values.astype(np.uint8)).convert("P")
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    return picture


FORMS = {
    "one-bit.bmp": Image.fromarray,
    "zero-one.png": lambda mask: Image.fromarray(mask.astype(np.uint8)),
    "deep.png": lambda mask: Image.fromarray(mask.astype(np.uint16) * 65535),
    "float.tif": lambda mask: Image.fromarray(mask.astype(np.float32)),
    "palette.png": palette,
    "blue.png": lambda mask: Image.fromarray(mask[..., None] * np.uint8([0, 0, 255])),
    "opaque.png": lambda mask: Image.fromarray(mask[..., None] * np.uint8([0, 0, 0, 255])),
    "lossy.jpg": lambda mask: Image.fromarray(mask * np.uint8(255)),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("black", [False, True])
def test_every_way_to_save_a_mask_reads_the_same(tmp_path, eye, name, black):
    path = tmp_path / name
    FORMS[name](eye(0).mask != black).save(path)
    assert mask_likeness([path]) > 0.9 and are_iris_black([path]) == black
    np.testing.assert_array_equal(read_mask(path, black), eye(0).mask)


def test_a_soft_edge_is_cut_in_the_middle(tmp_path, eye, save):
    soft = cv2.resize(eye(0).mask * np.uint8(255), None, fx=12, fy=12)
    np.testing.assert_array_equal(read_mask(save(tmp_path / "m.png", soft)), soft > 127)


def test_an_inverted_mask_is_refused(tmp_path, eye, save):
    with pytest.raises(DatasetError, match=r"m\.png: looks inverted"):
        read_mask(save(tmp_path / "m.png", ~eye(0).mask))


def test_a_class_map_is_parts_and_not_a_mask(tmp_path):
    distance = np.hypot(*(np.indices((99, 99)) - 49))
    classes = np.digitize(-distance, [-45, -30, -10])
    palette(classes).save(tmp_path / "map.png")
    np.testing.assert_array_equal(read_parts(tmp_path / "map.png"), classes)
    with pytest.raises(DatasetError, match="two levels"):
        read_mask(tmp_path / "map.png")


def test_a_photo_is_not_a_mask(tmp_path, eye, save):
    path = save(tmp_path / "photo.png", eye(0).image)
    assert mask_likeness([path]) < 0.5
    assert mask_likeness([save(tmp_path / "dark.png", eye(0).image // 8)]) < 0.5
    with pytest.raises(DatasetError, match="two levels"):
        read_mask(path)
