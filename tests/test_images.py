import numpy as np
import pytest
from PIL import Image

import mrcnn_iris
from mrcnn_iris import images
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.errors import ImageError
from mrcnn_iris.images import find_images, read_image

COLOUR = render_eye(3).image
GREY = render_eye(3, infrared=True).image[..., 0]

# What a camera stores for each EXIF orientation.
STORED = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def assert_same_iris(source, plain):
    (found,), (expected,) = mrcnn_iris.segment(source), mrcnn_iris.segment(plain)
    assert found.circles == pytest.approx(expected.circles, abs=1.5)


@pytest.mark.parametrize("suffix", ["jpg", "tiff", "heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_rotation_is_applied(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"eye.{suffix}"
    Image.fromarray(STORED[orientation](COLOUR[:64, :96])).save(path, exif=exif.tobytes())
    assert np.abs(read_image(path) - COLOUR[:64, :96].astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("name", "mode", "kind"),
    [
        ("a.jpg", "CMYK", "JPEG"),
        ("a.gif", "P", "GIF"),
        ("a.png", "RGBA", "PNG"),
        ("a.bmp", "RGB", "BMP"),
        ("a.webp", "RGB", "WEBP"),
        ("a.jp2", "RGB", "JPEG2000"),
        ("a.heic", "RGB", "HEIF"),
        ("really a png.JPG", "RGB", "PNG"),
        ("глаз, 眼.png", "RGB", "PNG"),
    ],
)
def test_colour_files_give_the_same_circles(tmp_path, name, mode, kind):
    picture = Image.fromarray(COLOUR)
    (picture.quantize() if mode == "P" else picture.convert(mode)).save(tmp_path / name, kind)
    assert_same_iris(tmp_path / name, COLOUR)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.pgm", GREY),
        ("alpha.png", np.dstack([GREY, np.full_like(GREY, 255)])),
        ("16.png", GREY.astype(np.uint16) * 257),
        ("16.pgm", GREY.astype(np.uint16) * 257),
        ("12.png", GREY.astype(np.uint16) * 16),
        ("12.tiff", (GREY.astype(np.uint16) * 16).astype(">u2")),
        ("float.tiff", GREY.astype(np.float32) / 255),
    ],
)
def test_grey_files_give_the_same_pixels(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    assert np.abs(read_image(tmp_path / name) - GREY[..., None].astype(int)).max() <= 1


@pytest.mark.parametrize("name", ["12.png", "16.png", "12.tiff", "float.tiff"])
def test_deep_colour_files_give_the_same_pixels(tmp_path, name):
    import cv2

    scale = {"12": np.uint16(16), "16": np.uint16(257), "float": np.float32(1 / 255)}[name.split(".")[0]]
    cv2.imwrite(
        str(tmp_path / name), COLOUR[..., ::-1] * scale, [cv2.IMWRITE_TIFF_COMPRESSION, 1] * ("tiff" in name)
    )
    assert np.abs(read_image(tmp_path / name) - COLOUR.astype(int)).max() <= 1


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.int64(1), np.float32(1), 1 / 255])
def test_arrays_of_any_depth(scale, channels):
    pixels = np.dstack([GREY] * channels) * scale
    assert (read_image(pixels) == GREY[..., None]).all()


@pytest.mark.parametrize(
    "source", [np.zeros((0, 5)), np.zeros((2, 8, 8, 3)), np.full((8, 8), np.nan), np.full((8, 8), -5), None]
)
def test_bad_arrays_are_refused(source):
    with pytest.raises(ImageError, match="expected"):
        read_image(source)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_cut_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(COLOUR).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ImageError, match=f"cut.{suffix}: "):
        read_image(path)


def test_too_many_pixels_are_refused_before_decoding(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 16000 16000 255\n")
    with pytest.raises(ImageError, match=f"huge.pgm: .*{images.MAX_PIXELS:,} pixels"):
        read_image(tmp_path / "huge.pgm")


def test_litter_is_passed_over(tmp_path):
    for name in ["b.JPG", "a/c.png", "Thumbs.db", ".DS_Store", "._b.JPG", ".hidden/d.png", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / "a/c.png", tmp_path / "b.JPG"]
