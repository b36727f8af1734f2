import struct
import zlib

import cv2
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


@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_jpeg_gives_the_same_circles(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(STORED[orientation](COLOUR)).save(tmp_path / "eye.jpg", exif=exif)
    assert_same_iris(tmp_path / "eye.jpg", COLOUR)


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
        ("a.avif", "RGB", "AVIF"),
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
    assert_same_iris(tmp_path / name, GREY)


def test_a_tiff_of_doubles(tmp_path):
    cv2.imwrite(str(tmp_path / "a.tiff"), GREY / 255)
    assert (read_image(tmp_path / "a.tiff") == GREY[..., None]).all()


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_deep_planes_are_refused_rather_than_misread(tmp_path, kind):
    tifffile = pytest.importorskip("tifffile")
    planes = np.moveaxis(COLOUR, 2, 0).astype(kind)
    tifffile.imwrite(tmp_path / "a.tiff", planes, photometric="rgb", planarconfig="separate")
    with pytest.raises(ImageError, match="a plane for each colour"):
        read_image(tmp_path / "a.tiff")


def test_12_bit_grey_with_alpha(tmp_path):
    rows = np.dstack([GREY.astype(int) * 16, np.full(GREY.shape, 65535)]).astype(">u2")
    chunks = [
        b"IHDR" + struct.pack(">2I5B", *GREY.shape[::-1], 16, 4, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    assert np.abs(read_image(tmp_path / "a.png") - GREY[..., None].astype(int)).max() <= 1


@pytest.mark.parametrize(
    "name", ["12.png", "16.png", "12.tiff", "12.ppm", "16.ppm", "12.jp2", "16.jp2", "float.tiff"]
)
def test_deep_colour_files_give_the_same_pixels(tmp_path, name):
    scale = {"12": np.uint16(16), "16": np.uint16(257), "float": np.float32(1 / 255)}[name.split(".")[0]]
    lossless = {
        "tiff": [cv2.IMWRITE_TIFF_COMPRESSION, 1],
        "jp2": [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000],
    }
    cv2.imwrite(str(tmp_path / name), COLOUR[..., ::-1] * scale, lossless.get(name.split(".")[1], []))
    assert np.abs(read_image(tmp_path / name) - COLOUR.astype(int)).max() <= 1
    assert_same_iris(tmp_path / name, COLOUR)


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


@pytest.mark.parametrize("suffix", ["jpg", "png", "16.png", "tiff", "gif", "bmp", "webp", "jp2", "heic"])
@pytest.mark.filterwarnings("ignore:Truncated File Read")
@pytest.mark.parametrize("share", [0, 0.003, 0.6])
def test_a_cut_file_gets_one_line_and_no_other_noise(tmp_path, suffix, share, capfd):
    path = tmp_path / f"cut.{suffix}"
    if suffix == "16.png":
        cv2.imwrite(str(path), COLOUR * np.uint16(16))
    else:
        Image.fromarray(COLOUR[:64, :96]).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ImageError, match=rf"cut.{suffix}: .*damaged.*\Z"):
        read_image(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("side", [16000, 60000])
def test_too_many_pixels_are_refused_before_decoding(tmp_path, side):
    (tmp_path / "huge.pgm").write_bytes(b"P5 %d %d 255\n" % (side, side))
    with pytest.raises(ImageError, match=f"huge.pgm: .*{images.MAX_PIXELS:,} pixels"):
        read_image(tmp_path / "huge.pgm")


def test_the_limit_comes_before_opencv_too(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "a.tiff"), GREY / 255)
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(ImageError, match="320×240 is over the limit"):
        read_image(tmp_path / "a.tiff")


def test_litter_is_passed_over(tmp_path):
    for name in ["b.JPG", "a/c.png", "Thumbs.db", ".DS_Store", "._b.JPG", ".hidden/d.png", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / "a/c.png", tmp_path / "b.JPG"]
