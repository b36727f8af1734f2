import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrcnn_iris.naming import folded, output_stems


@pytest.mark.parametrize(
    ("names", "stems"),
    [
        (["a/eye.jpg", "b/eye.jpg", "v1.2.png"], ["a/eye", "b/eye", "v1.2"]),
        (["eye.jpg", "eye.png", "other.png"], ["eye.jpg", "eye.png", "other"]),
        (["Eye.jpg", "eye.png"], ["Eye.jpg", "eye.png"]),
        (["eye.JPG", "eye.jpg"], ["eye.JPG", "eye.jpg~2"]),
        (["eye.jpg", "eye.png", "eye.jpg.bmp"], ["eye.jpg", "eye.png", "eye.jpg~2"]),
        (["\u00e9.jpg", "e\u0301.png"], ["\u00e9.jpg", "e\u0301.png"]),
    ],
)
def test_stems(names, stems):
    assert output_stems(names) == stems


@given(
    st.lists(
        st.lists(st.sampled_from(["a", "A", ".jpg", ".JPG", "~2"]), min_size=1, max_size=4).map("".join),
        max_size=30,
    )
)
def test_no_two_images_share_a_file(names):
    assert len({folded(stem) for stem in output_stems(names)}) == len(names)
