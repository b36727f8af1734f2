import numpy as np

from mrcnn_iris.data.photometry import recolour


def test_recolouring_shuffles_or_inverts_and_moves_nothing():
    image, rng = np.uint8([[[10, 20, 30], [0, 0, 0]]]), np.random.default_rng(0)
    results = [recolour(image, rng)[0] for _ in range(300)]
    assert len({result.tobytes() for result in results}) == 12
    for colour, black in results:
        assert sorted(np.abs(colour.astype(int) - black)) == [10, 20, 30]
