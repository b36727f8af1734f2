"""The folders of training runs."""

from datetime import datetime
from itertools import count
from pathlib import Path

from mrcnn_iris.errors import WeightsError
from mrcnn_iris.files import StrPath

LAST = "last.h5"
"""Written after every epoch, with the optimiser's state."""
BEST = "best.h5"
"""The epoch with the best validation IoU."""


def new_run_folder(model_dir: StrPath, name: str) -> Path:
    """Makes a folder that no other run uses."""
    stem = f"{name.lower()}{datetime.now():%Y%m%dT%H%M%S}"
    for attempt in count():
        folder = Path(model_dir, f"{stem}-{attempt}" if attempt else stem)
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return folder


def find_last(model_dir: StrPath) -> Path:
    """The checkpoint below `model_dir` that was written last."""
    checkpoints = list(Path(model_dir).glob(f"*/{LAST}"))
    if not checkpoints:
        raise WeightsError(f"{model_dir} holds no checkpoint (*/{LAST})")
    return max(checkpoints, key=lambda path: path.stat().st_mtime_ns)
