"""Work on many images at once. Decoding, the network and encoding all release the interpreter's lock."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from tqdm import tqdm

from mrcnn_iris.errors import ImageError

_SECONDS_BETWEEN_LINES = 5
_MOST_THREADS = 8
"""Each thread holds a decoded photo, and more than this only queue for the interpreter."""


def threaded_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result]:
    """`map` on a thread per core. It keeps the order, and stays only a few items ahead to save memory."""
    threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_images[Result](function: Callable[[int], Result], count: int, unreadable: Result) -> list[Result]:
    """Calls a function for each image's number. One that cannot be read is reported; the rest go on."""

    def guarded(index: int) -> Result:
        try:
            return function(index)
        except ImageError as error:
            tqdm.write(str(error), file=sys.stderr)
            return unreadable

    return list(with_progress(threaded_map(guarded, range(count)), count))


def with_progress[Item](items: Iterable[Item], total: int) -> Iterator[Item]:
    """Counts images on standard error: with a bar in a terminal, and with a line now and then in a log."""
    if sys.stderr.isatty():
        yield from tqdm(items, total=total, unit="image", leave=False)
        return
    reported = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - reported > _SECONDS_BETWEEN_LINES:
            print(f"{done}/{total} images", file=sys.stderr)
            reported = time.monotonic()
        yield item
