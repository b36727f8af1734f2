import itertools

from mrcnn_iris.parallel import threaded_map


def test_results_keep_their_order_and_work_stays_just_ahead():
    source = itertools.count()
    squares = threaded_map(lambda number: number**2, source)
    assert list(itertools.islice(squares, 100)) == [number**2 for number in range(100)]
    squares.close()
    assert next(source) < 150
