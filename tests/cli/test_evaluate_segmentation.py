import csv
import json

import pytest

from mrcnn_iris.cli import main
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.geometry.circles import PUPIL, disc_mask
from mrcnn_iris.segmentation.results import write_picture


def test_misses_count_and_what_is_left_out_is_told(tmp_path, capsys):
    subset, out = tmp_path / "data/test", tmp_path / "out"
    eye = render_eye(0)
    filled = eye.mask | disc_mask(eye.circles[PUPIL] + (0, 0, 1), eye.mask.shape)
    for name, image, mask in (
        ("=good", eye.image, eye.mask),
        ("blank", eye.image * 0, eye.mask),
        ("cut", eye.image, eye.mask),
        ("no-pupil", eye.image, filled),
        ("unlabelled", eye.image, None),
    ):
        write_picture(subset / f"images/{name}.png", image)
        if mask is not None:
            write_picture(subset / f"masks/{name}.png", mask)
    cut = subset / "images/cut.png"
    cut.write_bytes(cut.read_bytes()[:2000])

    assert main(["evaluate", "segmentation", str(subset.parent), "--subset", "test", "--out", str(out)]) == 2

    assert "mark no pupil: 1" in capsys.readouterr().out
    metrics = json.loads((out / "metrics.json").read_text())
    counts = ("images", "miss_rate", "unlabelled_images", "unreadable_images", "masks_without_pupil")
    assert [metrics[name] for name in counts] == [4, 0.5, 1, 1, 1]
    rows = csv.DictReader((out / "per_image.csv").read_text().splitlines())
    ious = {row["image"]: row["mask_iou"] for row in rows}
    good = float(ious.pop("'=good.png"))
    assert good > 0.85 and ious == {"blank.png": "0.0", "cut.png": "0.0", "no-pupil.png": ""}
    assert metrics["mask_iou"] == pytest.approx({"mean": good / 3, "sd": good * 2**0.5 / 3, "count": 3})
    assert metrics["worst"]["worst/01.png"] == "blank.png" and (out / "worst/01.png").is_file()
