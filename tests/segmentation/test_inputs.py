import pytest

from mrcnn_iris.errors import IrisError
from mrcnn_iris.naming import JOURNAL
from mrcnn_iris.segmentation.inputs import collect_inputs


@pytest.fixture
def names(tmp_path):
    """Makes `files`, and returns the names of the inputs that `paths` give."""

    def collect(files, paths, out="out"):
        for file in files:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).touch()
        return [item.name for item in collect_inputs([tmp_path / path for path in paths], tmp_path / out)]

    return collect


def test_names_start_below_the_folder_given(names):
    files = ["in/a.jpg", "in/sub/b.PNG", "in/notes.txt", "in/._a.jpg", "c.jpg"]
    assert names(files, ["in", "c.jpg"]) == ["a.jpg", "sub/b.PNG", "c.jpg"]


@pytest.mark.parametrize("paths", [["x/a", "x/b"], ["x/a/eye.jpg", "x/b/EYE.jpg"]])
def test_one_name_under_two_paths_keeps_the_folders(names, paths):
    assert names(["x/a/eye.jpg", "x/b/EYE.jpg"], paths) == ["a/eye.jpg", "b/EYE.jpg"]


def test_an_image_given_twice_is_listed_once(names):
    assert names(["in/a.jpg"], ["in", "in/a.jpg", "in/../in"]) == ["a.jpg"]


def test_system_files_from_a_shell_pattern_are_passed_over(names):
    files = ["a.jpg", "Thumbs.db", "._a.jpg"]
    assert names(files, files) == ["a.jpg"]


def test_earlier_results_inside_the_input_are_passed_over(names):
    files = ["in/a.jpg", "in/masks/mine.png", f"in/old/{JOURNAL}", "in/old/masks/sub/a.png", "in/old/b.png"]
    assert names(files, ["in"], out="in/new") == ["a.jpg", "masks/mine.png", "old/b.png"]


@pytest.mark.parametrize(
    ("paths", "out", "message"),
    [
        (["in"], "in/../in", "is the input folder"),
        (["in/masks"], "in", "written over this input"),
        (["typo"], "out", "typo: no such file"),
        (["empty"], "out", "empty: no images found"),
    ],
)
def test_refusals(names, paths, out, message):
    with pytest.raises(IrisError, match=message):
        names(["in/masks/a.png", "empty/notes.txt"], paths, out)
