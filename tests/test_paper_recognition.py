import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from PIL import Image

from mrcnn_iris.data.rendering import render_eye

SCRIPT = Path(__file__).parents[1] / "samples" / "iris" / "paper_recognition.py"


@pytest.mark.slow
def test_the_miche_protocol_gives_an_eer_and_a_roc_curve(tmp_path):
    for subject, (first, place), shot in product(range(1, 5), [(0, "IN"), (3, "OU")], range(3)):
        name = f"{subject:03}_IP5_{place}_F_RI_01_{shot + 1}.jpg"
        Image.fromarray(render_eye(subject, first + shot, infrared=True).image).save(tmp_path / name)
    Image.new("RGB", (320, 240)).save(tmp_path / "005_IP5_OU_F_RI_01_1.jpg")
    subsets = ["--train", "IP5-indoor", "--test", "IP5-outdoor"]
    subprocess.run(
        [sys.executable, SCRIPT, tmp_path, *subsets, "--steps", "10", "--out", tmp_path / "out"], check=True
    )
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert (metrics["genuine_pairs"], metrics["impostor_pairs"]) == (12, 66)
    assert metrics["eer"] < 25
    assert (tmp_path / "out" / "roc.png").is_file()
