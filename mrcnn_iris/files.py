"""Where the shipped weights are, and how a file is replaced without risk."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]

GRAPH_FORMAT_VERSION = 2
"""Of an exported segmenter."""

_PACKAGE = Path(__file__).parent
# An installed package holds its weights; a checkout keeps them beside the package.
WEIGHTS_DIR = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` once the block has ended without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
