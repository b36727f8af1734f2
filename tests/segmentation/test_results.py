import json

import numpy as np
import pytest

from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.results import error_record, read_results, write_picture, write_result

LINE = {
    "image": "a/eye.jpg",
    "status": "ok",
    "irises": [{"iris": {"x": 50, "y": 40, "r": 30}, "pupil": {"x": 51, "y": 40, "r": 10}}],
}


def test_two_irises_come_back_as_they_were_written(tmp_path):
    eyes = [render_eye(0, size=(320, 120), radius=30, centre=(x, 60)) for x in (80, 240)]
    image = np.hstack([eyes[0].image[:, :160], eyes[1].image[:, 160:]])
    irises = [Iris.from_mask(image, eye.circles, eye.mask, 0.75) for eye in eyes]
    lines = [write_result(tmp_path, "a/b.jpg", "a/b", image.shape, irises), error_record("c.jpg", "cut")]
    (tmp_path / "results.jsonl").write_text("\n".join(map(json.dumps, lines)))

    results = read_results(tmp_path)
    assert results["c.jpg"].irises(image) == []
    for eye, iris in zip(eyes, results["a/b.jpg"].irises(image), strict=True):
        np.testing.assert_allclose(iris.circles, eye.circles, atol=0.01)
        assert np.array_equal(iris.mask, eye.mask) and iris.score == 0.75


def test_another_tools_output_from_windows(tmp_path):
    text = json.dumps(LINE | {"image": "a\\eye.jpg"}) + "\r\n\r\n"
    (tmp_path / "results.jsonl").write_bytes(text.encode("utf-8-sig"))
    mask = np.zeros((80, 100, 3), np.uint8)
    mask[30:50, 25:35] = 1
    write_picture(tmp_path / "masks/a/eye.png", mask)

    result = read_results(tmp_path)["a/eye.jpg"]
    [iris] = result.irises(mask)
    assert iris.circles.tolist() == [50, 40, 51, 40, 30, 10] and iris.mask.sum() == 200
    with pytest.raises(DatasetError, match="the mask is 100×80, but its image is 100×70"):
        result.irises(mask[:70])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (json.dumps(LINE)[:30], "line 2"),
        ("[1]", "line 2"),
        (json.dumps(LINE).replace('"pupil"', '"inner"'), "line 2: 'pupil' is missing"),
        (json.dumps(LINE).replace("30", "NaN"), "line 2.*finite"),
        (json.dumps(LINE), "a/eye.jpg is listed twice"),
    ],
)
def test_a_bad_line_is_named(tmp_path, second, message):
    (tmp_path / "results.jsonl").write_text(f"{json.dumps(LINE)}\n{second}")
    with pytest.raises(DatasetError, match=message):
        read_results(tmp_path)
