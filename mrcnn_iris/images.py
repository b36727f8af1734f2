"""The one way to read an image, for training and inference alike."""

import os
import re
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, TiffImagePlugin
from PIL.ExifTags import Base

from mrcnn_iris.errors import ImageError
from mrcnn_iris.files import StrPath
from mrcnn_iris.naming import is_own_output

ImageSource = StrPath | np.ndarray | Image.Image

MAX_PIXELS = 250_000_000
"""Larger files are refused before they are decoded. Phone cameras reach 200 million."""

_EXTENSIONS = "avif bmp gif heic heif j2k jfif jp2 jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp"
IMAGE_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())

pillow_heif.register_heif_opener()
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
# Pillow's own limit is below that of phone cameras. It warns above the limit, and refuses at twice that.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, 2 * MAX_PIXELS)
# Before a damaged or oversized file gets our one line, Pillow would warn of it without naming it.
warnings.filterwarnings("ignore", "(possibly )?corrupt EXIF|truncated file|image size", module=r"PIL\.")

_DAMAGED = "not an image, or an empty or damaged one"
_DEEP_COLOUR = re.compile("(RGB[AX]?|LA);16[BLN]|'RGB', 65535|jpeg2k")
"""Pillow's decoders that may reduce 16 bits to 8."""


def read_image(source: ImageSource) -> np.ndarray:
    """Returns a file, array or Pillow image as a viewer shows it: uint8 `[H, W, (r, g, b)]`.

    Alpha is dropped. Deeper integers are scaled by the smallest of 8, 10, 12, 14 or 16 bits that holds
    their maximum. Floats are 0–1, or 0–255 when they exceed 1 by more than a filter overshoots.
    """
    if isinstance(source, np.ndarray):
        return _as_rgb(source)
    if isinstance(source, Image.Image):
        return _as_rgb(_pixels(source.copy()))
    if not isinstance(source, str | os.PathLike):
        raise ImageError(f"expected a path or an array as the image, got {type(source).__name__}")
    try:
        return _as_rgb(_decode(source))
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise ImageError(f"{source}: {_cause(error)}") from error


def to_grey(image: np.ndarray) -> np.ndarray:
    """Luminance `[H, W]` of an RGB image."""
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def find_images(folder: StrPath) -> list[Path]:
    """Every image below `folder`, sorted. Links are followed; hidden files and our output are passed over."""

    def refuse(error: OSError) -> None:
        raise error

    def wanted(parent: str, names: list[str]) -> list[str]:
        return [
            name for name in sorted(names) if not name.startswith(".") and not is_own_output(parent, name)
        ]

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name for name in wanted(parent, folders) if os.path.realpath(Path(parent, name)) not in seen
        ]
        found += [
            Path(parent, name)
            for name in wanted(parent, names)
            if os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES
        ]
    return sorted(found)


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"over the limit of {MAX_PIXELS:,} pixels"
    if isinstance(error, MemoryError):
        return "too large for the free memory"
    if isinstance(error, ImageError) or getattr(error, "strerror", None):
        return str(getattr(error, "strerror", error))
    return f"a damaged or cut image ({' '.join(str(error).split())})"


def _decode(path: StrPath) -> np.ndarray:
    """Pillow reads and checks the file. OpenCV gives the deep pixels that Pillow refuses or would reduce."""
    pixels = None
    try:
        with Image.open(path) as picture:
            _check_size(*picture.size)
            if isinstance(picture, TiffImagePlugin.TiffImageFile):
                _check_tiff(picture.tag_v2)
            reduced = picture.mode.startswith("RGB") and _DEEP_COLOUR.search(str(picture.tile))
            pixels = _pixels(picture)
            if not reduced:
                return pixels
    except Image.UnidentifiedImageError:
        _check_unknown_tiff(path)
    deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if deep is not None and deep.dtype != np.uint8:
        return np.atleast_3d(deep)[..., ::-1]
    if pixels is None:
        raise ImageError(_DAMAGED)
    return pixels


def _check_unknown_tiff(path: StrPath) -> None:
    """Checks the header of a TIFF whose pixel type Pillow does not know."""
    with open(path, "rb") as file:
        header = file.read(16)
        try:
            # A BigTIFF, marked by a plus sign, has the longer header.
            tags = TiffImagePlugin.ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
        except SyntaxError, struct.error:
            raise ImageError(_DAMAGED) from None
        file.seek(tags.next)
        tags.load(file)
        _check_tiff(tags)  # Pillow reads a tag's value when it is first asked for.


def _check_tiff(tags: TiffImagePlugin.ImageFileDirectory_v2) -> None:
    _check_size(tags.get(Base.ImageWidth, 0), tags.get(Base.ImageLength, 0))
    bits = tags.get(Base.BitsPerSample, ())
    # Both Pillow and OpenCV turn these into noise.
    if tags.get(Base.PlanarConfiguration) == 2 and len(bits) > 1 and max(bits) > 8:
        raise ImageError(f"a {max(bits)}-bit TIFF with a plane for each colour; save it interleaved")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"{width}×{height} is over the limit of {MAX_PIXELS:,} pixels")


def _pixels(picture: Image.Image) -> np.ndarray:
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode not in ("L", "RGB", "F") and not picture.mode.startswith("I"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    return np.array(picture)


def _as_rgb(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise ImageError(f"expected pixels shaped [H, W] or [H, W, 1 to 4 channels], got {pixels.shape}")
    _check_size(pixels.shape[1], pixels.shape[0])
    if pixels.shape[2] < 3:
        return cv2.cvtColor(_as_bytes(pixels[..., 0]), cv2.COLOR_GRAY2RGB)
    return _as_bytes(pixels[..., :3])


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind not in "buif":
        raise ImageError(f"expected integer or float pixels, got {pixels.dtype}")
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype.kind in "ui":
        ranges, slack = [2**bits - 1 for bits in (8, 10, 12, 14, 16)], 0.0
    else:
        ranges, slack = [1, 255], 0.25  # Resampling and filtering overshoot a little.
    for white in ranges:
        if -slack * white <= low and high <= (1 + slack) * white:
            scaled = pixels.astype(np.float32, order="C") * (255 / white)
            return scaled.round().clip(0, 255).astype(np.uint8)
    raise ImageError(f"expected {pixels.dtype} pixels from 0 to {ranges[-1]}, got {low:g} to {high:g}")
