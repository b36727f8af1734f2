import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mrcnn_iris.errors import GalleryError, IrisError
from mrcnn_iris.recognition import encoder_files, gallery_store
from mrcnn_iris.recognition.capture import capture
from mrcnn_iris.recognition.encoder_files import load_encoder
from mrcnn_iris.recognition.enrolment import EnrolmentRefused
from mrcnn_iris.recognition.gallery import Gallery
from mrcnn_iris.recognition.template import pack
from mrcnn_iris.recognition.thresholds import Calibration, Tail
from mrcnn_iris.segmentation.iris import Iris


@pytest.fixture
def gallery(tmp_path, iris_of):
    gallery = Gallery(tmp_path / "people.db")
    gallery.enroll("ann", iris_of(1))
    gallery.enroll("bob", [iris_of(2, shot) for shot in range(3)])
    return gallery


def test_enrolled_eyes_are_verified_and_identified(gallery, iris_of):
    reopened = Gallery(gallery.path)
    assert (reopened.ids(), len(reopened), "ann" in reopened, "cy" in reopened) == (
        ["ann", "bob"],
        2,
        True,
        False,
    )
    assert reopened.verify("ann", iris_of(1, 5)).match is True
    assert reopened.verify("bob", iris_of(1, 5)).match is False
    found = reopened.identify(iris_of(2, 5))
    assert (found.match, [one.id for one in found.candidates]) == ("bob", ["bob", "ann"])
    assert reopened.identify(iris_of(3)).match is None
    assert "too small" in reopened.identify(iris_of(1, radius=15)).reason


def test_verify_reports_how_far_the_picture_is_turned(tmp_path, iris_of):
    gallery = Gallery(tmp_path / "people.db")
    assert gallery.identify(iris_of(1)).candidates == []
    gallery.enroll("ann", iris_of(1, rotation=0))
    assert gallery.verify("ann", iris_of(1, 1, rotation=20)).rotation == pytest.approx(20, abs=1)


def test_enrolling_again_refines_and_uses_the_refined_threshold(gallery, iris_of):
    encoder = replace(load_encoder(), calibration=Calibration(Tail(2, 1), Tail(3, 1)))
    gallery, probe = Gallery(gallery.path, encoder=encoder), iris_of(1, 9)
    before = gallery.verify("ann", probe)
    assert gallery.enroll("ann", [iris_of(1), iris_of(1, 1), iris_of(1, 2)]).images == 3
    after = gallery.verify("ann", probe)
    assert after.match
    assert after.distance != before.distance
    assert (before.threshold, after.threshold) == (Tail(2, 1).threshold(), Tail(3, 1).threshold())


def test_identify_is_stricter_than_verify(gallery, iris_of):
    probe = iris_of(1, 9, noise=12)
    distance = gallery.verify("ann", probe).distance
    locations = (step / 20 for step in range(600, 0, -1))
    tail = next(Tail(at, 1) for at in locations if Tail(at, 1).threshold() >= distance)
    gallery = Gallery(gallery.path, encoder=replace(load_encoder(), calibration=Calibration(tail, tail)))
    assert gallery.verify("ann", probe)
    assert not gallery.identify(probe)


@pytest.mark.parametrize(
    ("id", "shots", "message"),
    [
        ("cy", [(3, 0), (4, 0), (3, 1)], "^image 2: does not match"),
        ("cy", [(3, 0), (4, 0)], "^image 1, image 2: these do not show one eye"),
        ("ann", [(1, 1), (4, 0), (4, 1)], "^image 2, image 3: does not match the eye enrolled as 'ann'"),
        ("cy", [(2, 7)], "already enrolled as 'bob'"),
    ],
)
def test_a_refused_enrolment_changes_nothing(gallery, iris_of, id, shots, message):
    before = gallery.path.read_bytes()
    with pytest.raises(EnrolmentRefused, match=message):
        gallery.enroll(id, [iris_of(*shot) for shot in shots])
    with pytest.raises(EnrolmentRefused, match="image 2: the iris is too small"):
        gallery.enroll("cy", [iris_of(3), iris_of(3, radius=15)])
    assert gallery.path.read_bytes() == before


def test_the_file_is_private_and_remove_leaves_no_trace(gallery, iris_of):
    name, picture = "someone to forget", capture(iris_of(5), gallery.encoder)
    gallery.enroll(name, iris_of(5))
    traces = [name.encode(), pack(picture.template.code).tobytes()[:32], picture.grain[:32]]
    assert all(trace in gallery.path.read_bytes() for trace in traces)
    gallery.enroll(name, iris_of(5, 1))
    gallery.remove(name)
    assert not any(trace in gallery.path.read_bytes() for trace in traces)
    assert list(gallery.path.parent.iterdir()) == [gallery.path]
    assert stat.S_IMODE(gallery.path.stat().st_mode) == 0o600
    assert gallery.identify(iris_of(5)).match is None
    with pytest.raises(GalleryError, match="holds no id"):
        gallery.remove(name)


def test_a_gallery_keeps_its_encoder_when_the_default_changes(gallery, iris_of, monkeypatch):
    monkeypatch.setitem(encoder_files.SHIPPED, "featnet", encoder_files.SHIPPED["log-gabor"])
    assert Gallery(gallery.path).identify(iris_of(1, 1)).match == "ann"
    with pytest.raises(GalleryError, match="leave the encoder out"):
        Gallery(gallery.path, encoder="featnet")


@pytest.mark.parametrize("name", ["featnet", "log-gabor"])
def test_a_version_1_gallery_still_works(name, tmp_path):
    fixtures = Path(__file__).parent / "fixtures"
    gallery = Gallery(shutil.copy(fixtures / f"{name}-v1.db", tmp_path))
    assert gallery.ids() == ["refined", "single"]
    with np.load(fixtures / "rendered-eyes.npz") as stored:
        single, refined = map(
            Iris.from_mask, stored["images"], stored["circles"], stored["masks"], strict=True
        )
    # The very picture that was enrolled: a change to how strips are prepared would show here.
    assert gallery.verify("single", single).distance < 0.02
    assert gallery.identify(refined).match == "refined"
    assert gallery.enroll("refined", refined).images == 3


def test_ids_stay_text(gallery, iris_of):
    gallery.enroll("Zoe\u0308'); DROP TABLE eyes; --", iris_of(3))
    gallery.enroll("007", iris_of(4))
    assert gallery.ids() == ["007", "Zoë'); DROP TABLE eyes; --", "ann", "bob"]
    for id in "", " ", "a\nb", "\udcff", "x" * 300, 7:
        with pytest.raises(GalleryError, match="id"):
            gallery.enroll(id, iris_of(5))


def test_files_that_are_no_gallery_are_named_and_left_alone(gallery, tmp_path):
    (tmp_path / "text").write_text("not a database, but long enough to be read as one" * 5)
    (tmp_path / "cut").write_bytes(gallery.path.read_bytes()[:20_000])
    shutil.copy(gallery.path, tmp_path / "newer")
    for name, statement in ("foreign", "CREATE TABLE notes (text)"), ("newer", "PRAGMA user_version = 2"):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.execute(statement)
    for name, message in {
        "text": "not a gallery",
        "cut": "damaged",
        "foreign": "not a gallery",
        "newer": "newer m",
    }.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(GalleryError, match=message):
            Gallery(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_mistake_creates_no_file(tmp_path):
    for name, value in {
        "create": False,
        "fmr": 5,
        "encoder": "x",
        "max_rotation": 400,
        "weights": "x",
    }.items():
        with pytest.raises(IrisError):
            Gallery(tmp_path / "new.db", **{name: value})
    assert not list(tmp_path.iterdir())


def test_short_codes_find_what_the_full_search_finds(gallery, iris_of, monkeypatch):
    monkeypatch.setattr(gallery_store, "SEARCH_ALL_UP_TO", 2)
    other_process = Gallery(gallery.path)
    for identity in range(3, 9):
        other_process.enroll(str(identity), iris_of(identity))
        found = gallery.identify(iris_of(identity, 1, rotation=25))
        assert found.match == str(identity)
        assert len(found.candidates) <= 2
    other_process.remove("8")
    assert gallery.identify(iris_of(8)).match is None


def test_one_eye_enrolled_at_once_under_many_ids_is_kept_once(tmp_path, iris_of):
    def enroll(id):
        failures = Gallery(tmp_path / "people.db").enroll_many({id: iris_of(1)})
        return isinstance(failures.get(id), EnrolmentRefused)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(enroll, "abcd")) == 3
    assert len(Gallery(tmp_path / "people.db")) == 1
