import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from mrcnn_iris.cli import main
from mrcnn_iris.data.rendering import render_eye


@pytest.fixture
def root(tmp_path):
    for number, name in enumerate(["train/C1_S1_I1", "train/C2_S1_I1", "train/C3_S1_I1", "val/C3_S2_I1"]):
        eye, path = render_eye(number, size=(128, 96), radius=30), tmp_path / name
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(eye.image).save(path.with_suffix(".tiff"))
        Image.fromarray(~eye.mask).save(path.with_suffix(".bmp"))
    return tmp_path


def test_a_sound_data_set_is_described(root, capsys):
    Image.fromarray(~np.pad(np.ones((60, 60), bool), ((18, 18), (34, 34)))).save(root / "train/C2_S1_I1.bmp")
    (root / "val/copy.tiff").write_bytes((root / "train/C1_S1_I1.tiff").read_bytes())
    assert main(["inspect", str(root), "--config", "paper"]) == 0
    printed = capsys.readouterr().out
    for expected in (
        "3 (3 mask only)",
        "3 eyes of 3 subjects",
        "median 30 px",
        "RPN_ANCHOR_SCALES = (20, 33, 54, 88, 144)",
        "from the data: RPN_ANCHOR_SCALES",
        "C2_S1_I1.tiff: too little of the limbus shows",
        "subjects in train and val: 1 (C3)",
        "pictures in train and val: 1",
        "copy.tiff: has no label",
        "masks as a black iris",
    ):
        assert expected in printed


def test_every_fault_is_named(root, capsys):
    (root / "train/C1_S1_I1.tiff").write_bytes(b"")
    Image.open(root / "train/C2_S1_I1.bmp").resize((64, 48)).save(root / "train/C2_S1_I1.bmp")
    (root / "train/masks").mkdir()
    (root / "train/masks/gone.png").write_bytes(b"")
    (root / "via.json").write_text("{")
    assert main(["inspect", str(root)]) == 2
    printed = capsys.readouterr()
    for fault in (
        "C1_S1_I1.tiff: not an image",
        "bmp is 64×48",
        "gone.png: no such image",
        "via.json: not valid",
    ):
        assert fault in printed.err
    assert printed.out.endswith("4 faults.\n")


def test_a_data_set_without_labels_is_a_fault(root, capsys):
    for mask in root.rglob("*.bmp"):
        mask.unlink()
    assert main(["inspect", str(root)]) == 2
    assert "no iris is labelled" in capsys.readouterr().err


def test_tensorflow_is_not_imported():
    code = "import sys, mrcnn_iris.cli.inspect, mrcnn_iris.utils; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_tiffs_that_pillow_cannot_open_serve_as_images_and_labels(tmp_path, capsys):
    eye = render_eye(0, size=(128, 96), radius=30)
    files = {"images/a": eye.image[..., 0], "images/b": eye.image[..., 1], "images/c": eye.image[..., 2]}
    files |= {"masks/a": eye.mask, "masks/b": np.zeros_like(eye.mask), "masks/c": eye.mask}
    for name, pixels in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / f"{name}.tiff"), pixels.astype(float))
    assert main(["inspect", str(tmp_path)]) == 0
    assert "3 (2 mask only, 1 no iris)" in capsys.readouterr().out
