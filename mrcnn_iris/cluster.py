"""Work on many images across the machines of a Ray cluster."""

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from mrcnn_iris.errors import IrisError
from mrcnn_iris.parallel import threaded_map

_CHUNK = 16
"""Items in one task: enough to hide its cost, and few enough to keep every core busy."""


def spread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], cluster: str | None = None
) -> Generator[Result]:
    """`map`, in order: on this machine's cores, or on the Ray cluster at the address `cluster`."""
    if cluster is None:
        return threaded_map(function, items)
    try:
        import ray
    except ImportError:
        raise IrisError('a cluster needs Ray: in the checkout, run pip install ".[ray]"') from None
    if not ray.is_initialized():
        try:
            ray.init(cluster, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError) as error:
            raise IrisError(f"{cluster}: cannot reach a Ray cluster: {str(error).splitlines()[0]}") from error
    return _on_ray(ray, function, items)


def _on_ray[Item, Result](
    ray: Any, function: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result]:
    task, shared = ray.remote(_apply), ray.put(function)
    ahead, remaining = 2 * max(1, int(ray.cluster_resources().get("CPU", 1))), iter(items)
    pending: deque[Any] = deque()
    try:
        while True:
            while len(pending) < ahead and (chunk := list(islice(remaining, _CHUNK))):
                pending.append(task.remote(shared, chunk, os.getcwd()))
            if not pending:
                return
            yield from ray.get(pending.popleft())
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise IrisError(f"the Ray cluster failed: {str(error).splitlines()[0]}") from error
    finally:
        for reference in pending:
            ray.cancel(reference)


def _apply[Item, Result](function: Callable[[Item], Result], chunk: list[Item], folder: str) -> list[Result]:
    """Runs in the caller's folder, so that relative paths mean what they do there."""
    with suppress(OSError):
        os.chdir(folder)
    return [function(item) for item in chunk]
