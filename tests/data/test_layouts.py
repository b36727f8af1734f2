import json
import logging
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from mrcnn_iris.data.annotations.via import write_via
from mrcnn_iris.data.layouts import (
    MicheDataset,
    MissingSubsetError,
    NiceIIDataset,
    find_subsets,
    load_dataset,
    pairing,
)
from mrcnn_iris.data.layouts.tree import File
from mrcnn_iris.errors import DatasetError


def column(dataset, key):
    return [info[key] for info in dataset.image_info]


@pytest.fixture
def photos(tmp_path, eye, save):
    """Saves eyes 0, 1, ... under the given names."""

    def write(*names):
        for number, name in enumerate(names):
            save(tmp_path / name, eye(number % 4).image)
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("image", "mask", "black", "name"),
    [
        ("train/images/e{}.jpg", "train/masks/e{}.png", False, "e0.jpg"),
        ("train/e{}.tiff", "train/e{}.bmp", True, "e0.tiff"),
        ("train/e{}.bmp", "train/e{}.png", False, "e0.bmp"),
        ("train/e{}.TIFF", "train/Classes/E{}.BMP", True, "e0.TIFF"),
        ("NICE-II Training Set/e{}.jpg", "NICE-II Training Set/e{}.bmp", True, "e0.jpg"),
        ("train/image/e{}.JPEG", "train/SegmentationClass/e{}.png", False, "e0.JPEG"),
        ("images/train/e{}.png", "masks/train/e{}.png", False, "e0.png"),
        ("train_images/e{}.png", "train_masks/e{}_mask.png", False, "e0.png"),
        ("e{}.png", "e{}_mask.png", False, "e0.png"),
        ("e{}.jpg", "masks/e{}.jpg.png", False, "e0.jpg"),
        ("images/p{}/1.jpg", "masks/p{}/1.png", False, "p0/1.jpg"),
        ("p{}/images/1.jpg", "p{}/masks/1.png", False, "p0/1.jpg"),
        ("CLASSES_400_300_Part1/C{}_S1_I1.tiff", "ubiris/OperatorA_C{}_S1_I1.tiff", False, None),
        ("00{}/01_L.bmp", "iitd/OperatorA_00{}-A_01.tiff", False, "000/01_L.bmp"),
        ("train/глаз, {}.v2.png", "train/masks/глаз, {}.v2.png", False, "глаз, 0.v2.png"),
    ],
)
def test_each_image_gets_its_own_mask(tmp_path, eye, save, caplog, image, mask, black, name):
    for number in range(3):
        path = save(tmp_path / image.format(number), eye(number).image)
        save(tmp_path / mask.format(number), eye(number).mask != black)
        for litter in ("Thumbs.db", ".DS_Store", "desktop.ini", f"._{path.name}"):
            path.with_name(litter).write_bytes(b"\xff\x00")
    with caplog.at_level(logging.INFO):
        dataset = load_dataset(tmp_path, "train")
    assert dataset.num_images == 3 and column(dataset, "name")[0] == (name or image.format(0))
    assert ("black iris" in caplog.text) == black
    for number in range(3):
        labels = dataset.load_labels(number)
        np.testing.assert_array_equal(labels.masks[..., 0], eye(number).mask)
        np.testing.assert_allclose(labels.circles[0], eye(number).circles, atol=1)


def test_one_inverted_mask_among_others_is_named(photos, eye, save):
    root = photos("0.png", "1.png", "2.png")
    for number in range(3):
        save(root / f"masks/{number}.png", eye(number).mask != (number == 1))
    with pytest.raises(DatasetError, match=r"1\.png: looks inverted"):
        load_dataset(root, "all").load_labels(1)


def test_a_mask_without_its_image_goes_to_no_namesake(photos, eye, save, caplog):
    root = photos("images/a/1.png", "images/b/2.png")
    save(root / "masks/b/1.png", eye(0).mask)
    dataset = load_dataset(root, "all")
    assert [dataset.load_labels(0), dataset.load_labels(1)] == [None, None]
    assert "1 labels have no image" in caplog.text


def test_two_photos_that_share_a_stem_are_both_images(photos):
    assert load_dataset(photos("a.bmp", "a.jpg"), "all").num_images == 2


def test_a_flat_drawing_of_an_eye_is_not_taken_for_its_mask(tmp_path, save):
    distance = np.hypot(*(np.indices((200, 200)) - 100))
    save(tmp_path / "a.tiff", np.uint8([0, 90, 200])[np.digitize(distance, [8, 20])])
    save(tmp_path / "a.bmp", (distance < 8) | (distance >= 20))
    np.testing.assert_allclose(
        load_dataset(tmp_path, "all").load_labels(0).circles, [[100] * 4 + [20, 8]], atol=0.3
    )


def test_irisparsenet_has_circles_for_some_and_other_pictures_to_pass_over(photos, eye, save):
    root = photos("test/image/a.JPEG", "test/image/b.JPEG")
    for number, stem in enumerate("ab"):
        save(root / f"test/SegmentationClass/{stem}.png", eye(number).mask)
        save(root / f"test/iris_edge/{stem}.png", eye(number).mask)
    (root / "test/circle_params").mkdir()
    (root / "test/circle_params/a.ini").write_text(
        "[iris]\nexist=true\ncenter_x=64\ncenter_y=48\nradius=33\n[pupil]\ncenter_x=65\ncenter_y=47\nradius=9\n"
    )
    (root / "test/circle_params/b.ini").write_text('[iris]\nexist = "false"\n[pupil]\nexist = false\n')
    dataset = load_dataset(root, "test")
    assert dataset.num_images == 2 and dataset.load_labels(0).circles.tolist() == [[64, 48, 65, 47, 33, 9]]
    np.testing.assert_allclose(dataset.load_labels(1).circles[0], eye(1).circles, atol=1)


def test_subsets(photos):
    root = photos("Training/a.png", "validation/a.png", "validation/b.png")
    assert find_subsets(root) == ["train", "val"]
    assert column(load_dataset(root, "val"), "name") == ["a.png", "b.png"]
    assert column(load_dataset(root, "all"), "name") == [
        "Training/a.png",
        "validation/a.png",
        "validation/b.png",
    ]
    with pytest.raises(MissingSubsetError, match="no subset 'test'; it has: train, val"):
        load_dataset(root, "test")
    with pytest.raises(DatasetError, match="no such folder"):
        load_dataset(root / "typo", "test")


def test_a_folder_without_subsets_trains_and_tests_but_never_validates(photos):
    root = photos("test_01/a.png", "test_02/a.png", "out/overlays/a.png")
    (root / "out/results.jsonl").touch()
    assert [load_dataset(root, subset).num_images for subset in ("train", "test", "test_02")] == [2, 2, 1]
    with pytest.raises(MissingSubsetError):
        load_dataset(root, "val")


def test_linked_folders_are_followed_once(photos):
    root = photos("store/a.png")
    (root / "set").mkdir()
    (root / "set/train").symlink_to(root / "store")
    (root / "store/loop").symlink_to(root / "store")
    assert column(load_dataset(root / "set", "train"), "name") == ["a.png"]


def test_nice_is_never_tested_on_its_training_images(photos):
    root = photos("NICE-II/train/a.tiff", "NICE-II/test/b.tiff", "nice2/a.tiff")
    dataset = load_dataset(root / "NICE-II", "test")
    assert isinstance(dataset, NiceIIDataset) and column(dataset, "name") == ["b.tiff"]
    with pytest.raises(MissingSubsetError):
        load_dataset(root / "nice2", "test")


@pytest.mark.parametrize(
    ("subset", "subjects"),
    [("train", "13"), ("test", "24"), ("IP5-indoor", "1"), ("ip5-test", "2"), ("GS4", "34"), ("all", "1234")],
)
def test_miche_trains_indoors_and_tests_outdoors_on_each_device(photos, subset, subjects):
    kinds = ["IP5_IN", "IP5_OU", "GS4_IN", "gs4_ou"]
    root = photos(*(f"00{number}_{kind}_F_RI_01_1.jpg" for number, kind in enumerate(kinds, 1)))
    dataset = load_dataset(root, subset)
    assert isinstance(dataset, MicheDataset) and column(dataset, "identity") == [f"00{n}_R" for n in subjects]
    for missing in ("val", "GT2-indoor"):
        with pytest.raises(MissingSubsetError, match="GS4-indoor, GS4-outdoor, IP5-indoor, IP5-outdoor"):
            load_dataset(root, missing)


def test_miche_in_subset_folders_keeps_their_division(photos):
    root = photos(
        "train/001_IP5_OU_F_RI_01_1.jpg", "train/002_GS4_IN_F_RI_01_1.jpg", "test/003_IP5_IN_F_RI_01_1.jpg"
    )
    assert column(load_dataset(root, "IP5-train"), "subject") == ["001"]
    assert column(load_dataset(root, "indoor"), "subject") == ["003", "002"]


@pytest.mark.parametrize(
    ("names", "identities", "subjects"),
    [
        (["C1_S1_I1.tiff", "C1_S2_I1.tiff", "C2_S1_I1.tiff"], ["C1", "C1", "C2"], 2),
        (["001/01_L.bmp", "001/06_R.bmp", "002/01_L.bmp"], ["001_L", "001_R", "002_L"], 2),
        (["001/L/S1001L01.jpg", "001/R/S1001R01.jpg"], ["S1001_L", "S1001_R"], 1),
        (["a/left/1.png", "a/right/1.png", "b/L/1.png"], ["a_L", "a_R", "b_L"], 2),
        (["a_left/1.png", "a_right/1.png", "b/1.png"], ["a_left", "a_right", "b"], 2),
        (["left/1.png", "right/1.png"], [None, None], 1),
        (["photos/1.png", "photos/2.png"], [None, None], 1),
    ],
)
def test_identities_from_names_and_folders(photos, names, identities, subjects):
    dataset = load_dataset(photos(*names), "all")
    assert column(dataset, "identity") == identities and len(set(column(dataset, "subject"))) == subjects


@pytest.mark.parametrize(
    "table",
    [
        "image,subject,eye\nC1_S1_I1.png,7,L\nC2_S1_I1.png,7,L\n",
        "\ufeffMy eyes;;\r\n;;\r\nEye; File Name ;Subject ID\r\nleft;c1_s1_i1.PNG; 7\r\n\r\nl;C2_S1_I1;7",
        "image,subject,eye\nC1_S1_I1.png,7,Left eye.\nC2_S1_I1.png,7,ｌｅｆｔ\n",
    ],
)
def test_a_table_of_identities_overrules_names(photos, table):
    root = photos("C1_S1_I1.png", "C2_S1_I1.png", "C3_S1_I1.png")
    (root / "identities.csv").write_bytes(table.encode())
    assert column(load_dataset(root, "all"), "identity") == ["7_L", "7_L", None]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("image,subject,eye\na.png,7,L\nb.png,7,lfet\n", "line 3: expected left or right .* 'lfet'"),
        ("image,subject,eye\na.png,7,0\nb.png,7,1\nc.png,7,2\n", "line 4: expected left or right"),
        ("a.png,7,L\n", "expected a header"),
        ("image,subject,eye\na.png,7,L\nb.png,7\n", "line 3: the eye is missing"),
        ("image,subject,eye\na.png,007,L\nb.png,7,L\n", "'7' and '007' may be one subject or two"),
        ("image,subject,eye\na.png,7,L\na.png,8,L\n", "labelled differently"),
        ("image,subject,eye\na.png,Doe, J,L\n", "line 2: 4 cells under 3 headings"),
    ],
)
def test_a_bad_table_of_identities_names_the_cause(photos, table, cause):
    root = photos("a.png", "b.png")
    (root / "identities.csv").write_text(table)
    with pytest.raises(DatasetError, match=cause):
        load_dataset(root, "all")


def test_corrected_via_circles_train_and_a_miss_stays_unlabelled(photos, eye):
    root = photos("train/p/é.png", "train/q/é.png", "train/blink.png", "train/missed.png", "val/p/é.png")
    names = ["train\\p\\é.png", unicodedata.normalize("NFD", "C:/eyes/train/q/é.png"), "val/p/é.png"]
    entries = [(name, 1, eye(number).circles) for number, name in enumerate(names)]
    write_via(root / "via.json", [*entries, ("blink.png", 1, []), ("missed.png", 1, [])])
    document = json.loads((root / "via.json").read_text())
    document["blink.png1"]["file_attributes"]["no_iris"] = "yes"
    (root / "via.json").write_text(json.dumps(document))

    train, val = load_dataset(root, "train"), load_dataset(root, "val")
    assert len(train.load_labels(0)) == 0 and train.load_labels(1) is None
    for number, labels in enumerate([train.load_labels(2), train.load_labels(3), val.load_labels(0)]):
        np.testing.assert_allclose(labels.circles[0], eye(number).circles, atol=0.01)


def test_annotations_that_could_mean_two_things_are_refused(photos, eye):
    root = photos("a/1.png", "b/1.png")
    write_via(root / "old.json", [("1.png", 1, eye(0).circles)])
    with pytest.raises(DatasetError, match=r"'1\.png' may be"):
        load_dataset(root, "all")
    write_via(root / "old.json", [("a/1.png", 1, eye(0).circles)])
    write_via(root / "new.json", [("a/1.png", 1, eye(1).circles)])
    with pytest.raises(DatasetError, match=r"differently by .*new\.json and by .*old\.json"):
        load_dataset(root, "all")


def test_other_codes_for_the_eyes_and_accents_in_either_form(photos):
    root = photos("a.png", "b.png", "c.png")
    table = "image,subject,eye\na.png,Zoë,G\nb.png,Zoe\u0308,g\nc.png,Zoë,D\n"
    (root / "identities.csv").write_text(table, encoding="utf-8")
    assert column(load_dataset(root, "all"), "identity") == ["Zoë_g", "Zoë_g", "Zoë_d"]


def test_pairing_takes_work_in_step_with_the_number_of_namesakes(monkeypatch):
    calls, fold = [], pairing.fold
    monkeypatch.setattr(pairing, "fold", lambda name: calls.append(name) or fold(name))

    def work(people):
        calls.clear()
        names = [f"p{person}/{side}/1.png" for person in range(people) for side in "LR"]
        images = [File(Path("images", name), None, "image", name) for name in names]
        index = pairing.ImageIndex(images)
        assert [index.find_owner(File(Path("masks", name), None, "mask", name)) for name in names] == images
        return len(calls)

    assert work(200) <= 11 * work(20)


def test_a_report_inside_a_data_set_adds_no_images(photos):
    root = photos("a.png", "worst/b.png", "report/worst/01.png")
    (root / "report/per_image.csv").write_text("image,missed\n")
    assert column(load_dataset(root, "all"), "name") == ["a.png", "worst/b.png"]


@pytest.mark.parametrize("name", ["unzipped\\a.png", " a .png", "a, 100% #1.png"])
def test_an_odd_name_finds_its_own_annotation(photos, eye, name):
    root = photos(name, "b.png")
    write_via(root / "via.json", [(name, 1, eye(0).circles)])
    dataset = load_dataset(root, "all")
    labels = dataset.load_labels(column(dataset, "name").index(name))
    np.testing.assert_allclose(labels.circles[0], eye(0).circles, atol=0.01)
