import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrcnn_iris.data.annotations import read_annotations
from mrcnn_iris.data.annotations.irises import Drawing
from mrcnn_iris.data.annotations.shapes import Annotation, Shape, ellipse, polygon
from mrcnn_iris.data.annotations.via import write_via
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.geometry.circles import annulus_mask


def via(regions):
    return {"eye.png9": {"filename": "eye.png", "size": 9, "regions": regions, "file_attributes": {}}}


def via_circles(shapes, attributes=lambda label: {"kind": label}):
    return [
        {
            "shape_attributes": {"name": "circle", "cx": x, "cy": y, "r": r},
            "region_attributes": attributes(label),
        }
        for label, x, y, r in shapes
    ]


def via_ellipses(shapes):
    return [
        {"shape_attributes": {"name": "ellipse", "cx": x, "cy": y, "rx": r + 1, "ry": r - 1}}
        for _, x, y, r in shapes
    ]


def labelme(shapes):
    circles = [
        {"label": label, "shape_type": "circle", "points": [[x, y], [x, y - r]]} for label, x, y, r in shapes
    ]
    return {"shapes": circles, "imagePath": "..\\old.png", "imageWidth": 128, "imageHeight": 96}


def cvat(shapes):
    drawn = "".join(
        f'<ellipse label="{n}" cx="{x}" cy="{y}" rx="{r}" ry="{r}" rotation="9"/>' for n, x, y, r in shapes
    )
    return f'<annotations><image name="eye.png" width="128" height="96">{drawn}</image></annotations>'


def ini(shapes):
    return "".join(
        f"[{label}]\nexist = true\ncenter_x = {x}\ncenter_y = {y}\n"
        f"short_radius = {r - 1}\nlong_radius = {r + 1}\n"
        for label, x, y, r in shapes
    )


def table(shapes):
    cells = ",".join(str(float(value)) for shape in shapes for value in shape[1:])
    return f"image,x_iris,y_iris,r_iris,x_pupil,y_pupil,r_pupil\neye.png,{cells}\n"


WRITERS = {
    "via2.json": lambda shapes: via(via_circles(shapes)),
    "via1.json": lambda shapes: via(dict(enumerate(via_circles(shapes[::-1])))),
    "project.json": lambda shapes: {"_via_settings": {}, "_via_img_metadata": via(via_circles(shapes))},
    "checkbox.json": lambda shapes: via(via_circles(shapes, lambda label: {"is": {label.upper(): True}})),
    "one_class.json": lambda shapes: via(via_circles(shapes, lambda label: {"name": "iris"})),
    "unnamed.json": lambda shapes: via(via_ellipses(shapes)),
    "eye.json": labelme,
    "cvat.xml": cvat,
    "eye.ini": ini,
    "circles.csv": table,
    "excel.csv": lambda shapes: (
        "\ufeffEyes\n\n" + table(shapes).replace(",", ";").replace(".", ",").replace(",png", ".png")
    ),
}
SHAPES = [("iris", 64.5, 48, 30), ("pupil", 66, 47.25, 11)]


def write(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("annotations")


@st.composite
def double_circles(draw):
    x, y, r = draw(st.floats(-50, 5000)), draw(st.floats(-50, 5000)), draw(st.floats(20, 900))
    dx, dy, ratio = draw(st.floats(-0.1, 0.1)), draw(st.floats(-0.1, 0.1)), draw(st.floats(0.1, 0.8))
    return np.round([x, y, x + dx * r, y + dy * r, r, ratio * r], 2).tolist()


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_labels_its_image(tmp_path, eye, save, name):
    save(tmp_path / "eye.png", eye(0).image)
    write(tmp_path / name, WRITERS[name](SHAPES))
    labels = load_dataset(tmp_path, "train").load_labels(0)
    assert labels.circles.tolist() == [[64.5, 48, 66, 47.25, 30, 11]]
    assert labels.masks is None and labels.trusted.all()


@pytest.mark.parametrize("name", WRITERS)
@given(circles=double_circles())
def test_every_format_gives_back_any_circles(scratch, name, circles):
    x, y, x_pupil, y_pupil, r, r_pupil = circles
    content = WRITERS[name]([("iris", x, y, r), ("pupil", x_pupil, y_pupil, r_pupil)])
    (annotation,) = read_annotations(write(scratch / name, content))
    np.testing.assert_allclose(Drawing(annotation).circles(), [circles], atol=1e-3)


@given(name=st.text(min_size=1), circles=double_circles(), count=st.integers(1, 3))
def test_written_via_reads_back(scratch, name, circles, count):
    irises = np.array([circles] * count) + np.arange(count)[:, None] * [3000, 0, 3000, 0, 0, 0]
    write_via(scratch / "via.json", [(name, 5, irises)])
    (annotation,) = read_annotations(scratch / "via.json")
    assert annotation.image == name
    np.testing.assert_allclose(Drawing(annotation).circles(), irises, atol=0.01)


@pytest.mark.parametrize("name", ["via2.json", "eye.json", "cvat.xml", "eye.ini", "circles.csv"])
@given(data=st.data())
def test_a_damaged_file_gives_finite_shapes_or_one_line_that_names_it(scratch, name, data):
    text = write(scratch / name, WRITERS[name](SHAPES)).read_bytes()
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(
        st.binary(max_size=3) | st.sampled_from([b"null", b"[]", b"1e999", b"NaN", b"-", b'"', b"\n"])
    )
    (scratch / name).write_bytes(text[:start] + junk + text[start + data.draw(st.integers(0, 6)) :])
    try:
        shapes = [shape for annotation in read_annotations(scratch / name) for shape in annotation.shapes]
    except DatasetError as error:
        assert name in str(error) and "\n" not in str(error)
    else:
        assert all(np.isfinite(shape.circle).all() for shape in shapes)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("eye.json", {"shapes": [], "flags": {"no_iris": True}}),
        ("a.json", {"k": {"filename": "eye.png", "regions": [], "file_attributes": {"state": "no iris"}}}),
        ("a.xml", '<annotations><image name="eye.png"><tag label="no_iris"/></image></annotations>'),
        ("eye.ini", "[iris]\nexist=false\n[pupil]\nexist=false"),
        ("a.csv", "image,x_iris,y_iris,r_iris,x_pupil,y_pupil,r_pupil,no_iris\neye.png,,,,,,,TRUE"),
    ],
)
def test_every_format_can_mark_a_negative(tmp_path, name, content):
    (annotation,) = read_annotations(write(tmp_path / name, content))
    assert Drawing(annotation).circles().shape == (0, 6)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"cut": ', "not valid JSON"),
        (
            "a.json",
            via([{"shape_attributes": {"name": "circle", "cx": 1, "cy": 2}}]),
            "eye.png: 'r' is missing",
        ),
        ("a.json", {"k": {"filename": None, "regions": via_circles(SHAPES)}}, "regions but no filename"),
        ("a.json", {"shapes": [{"shape_type": "circle", "points": [[1, None], [2, 2]]}]}, "pixels, got None"),
        ("a.csv", table([]).replace("png,", 'png,1.234,1,"30,5"'), "decimals or thousands"),
        ("a.csv", table(SHAPES).replace("64.5", '"1,2,3"'), "got '1,2,3'"),
        ("a.xml", "<annotations>", "not valid xml"),
        ("a.csv", table(SHAPES).replace("30.0", "n/a"), "line 2: expected a number of pixels, got 'n/a'"),
        ("a.csv", table(SHAPES).replace("64.5", '"1,234"'), "decimals or thousands"),
        ("a.csv", table(SHAPES).replace("r_pupil", "size"), "'r_pupil' is missing"),
    ],
)
def test_faults_name_their_place_and_cause(tmp_path, name, content, cause):
    with pytest.raises(DatasetError, match=cause):
        read_annotations(write(tmp_path / name, content))


@pytest.mark.parametrize(
    "cell", ["1161,25", "1.161,25", "1,161.25", "1\u00a0161,25", "1'161.25", "1161,250", "１１６１．２５"]
)
def test_numbers_as_spreadsheets_write_them(tmp_path, cell):
    content = table(SHAPES).replace(",", ";").replace("64.5", cell)
    (annotation,) = read_annotations(write(tmp_path / "a.csv", content))
    assert annotation.shapes[0].circle == (1161.25, 48, 30)


def ring(label, x, y, r):
    return ellipse(label, x, y, r, r)


def drawing(*shapes):
    return Drawing(Annotation(Path("a.json"), "eye.png", shapes))


def test_polygons_give_a_mask_and_circles_that_ignore_the_lid(tmp_path, eye, save):
    save(tmp_path / "eye.png", eye(0).image)
    outlines = {label: np.array(ring(label, *circle).outline).clip((0, 30)) for label, *circle in SHAPES}
    shapes = [{"label": label, "points": points.tolist()} for label, points in outlines.items()]
    write(tmp_path / "eye.json", {"shapes": shapes})
    labels = load_dataset(tmp_path, "all").load_labels(0)
    circles = np.array([64.5, 48, 66, 47.25, 30, 11])
    expected = annulus_mask(circles, (96, 128))
    expected[:30] = False
    np.testing.assert_allclose(labels.circles[0], circles, atol=0.3)
    assert cv2.countNonZero(np.uint8(labels.masks[..., 0] != expected)) < 0.02 * expected.sum()


def test_a_pupil_polygon_under_a_lid_and_shapes_of_other_things():
    pupil = polygon("Pupil", np.array(ring("", 50, 50, 12).outline).clip((0, 44)))
    others = ring("glare", 55, 55, 3), ring("eye", 50, 50, 80), Shape("corner", "point")
    circles = drawing(ring("limbus", 50, 50, 30), pupil, *others).circles()
    np.testing.assert_allclose(circles, [[50, 50, 50, 50, 30, 12]], atol=0.3)


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ([ring("", 50, 50, 30)], "label it iris or pupil"),
        ([ring("pupil", 50, 50, 30), ring("iris", 50, 50, 10)], "inside no iris"),
        ([ring("iris", 50, 50, 30), ring("pupil", 50, 50, 9), ring("pupil", 52, 50, 9)], "more than one"),
        ([Shape("iris", "rect")], "the iris is a rect"),
    ],
)
def test_drawings_that_make_no_iris(shapes, cause):
    with pytest.raises(DatasetError, match=f"a.json, eye.png: .*{cause}"):
        drawing(*shapes).circles()


def test_an_annotation_of_another_size_is_refused(tmp_path, eye, save):
    save(tmp_path / "eye.png", np.rot90(eye(0).image))
    write(tmp_path / "cvat.xml", cvat(SHAPES))
    with pytest.raises(DatasetError, match=r"96×128, but .*cvat\.xml is 128×96.*EXIF"):
        load_dataset(tmp_path, "all").load_labels(0)
