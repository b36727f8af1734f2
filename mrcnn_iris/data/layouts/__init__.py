"""Data sets as they lie on disk. `docs/data.md` lists the layouts."""

import re
from pathlib import Path

from mrcnn_iris.data.layouts.folder import FolderDataset, MissingSubsetError
from mrcnn_iris.data.layouts.identities import MICHE_NAME
from mrcnn_iris.data.layouts.pairing import sort_pictures
from mrcnn_iris.data.layouts.protocols import MicheDataset, NiceIIDataset
from mrcnn_iris.data.layouts.tree import list_files
from mrcnn_iris.files import StrPath
from mrcnn_iris.images import IMAGE_SUFFIXES

__all__ = ["FolderDataset", "MicheDataset", "MissingSubsetError", "NiceIIDataset", "load_dataset"]


def load_dataset(root: StrPath, subset: str) -> FolderDataset:
    """The prepared `subset` of the data set in `root`, whatever its layout."""
    dataset = recognise(root)()
    dataset.load(root, subset)
    dataset.prepare()
    return dataset


def recognise(root: StrPath) -> type[FolderDataset]:
    """The class that knows the protocol of the data set in `root`."""
    keys = [file.key for file in list_files(Path(root)) if file.path.suffix.lower() in IMAGE_SUFFIXES]
    if 2 * sum(bool(MICHE_NAME.fullmatch(key)) for key in keys) > len(keys):
        return MicheDataset
    if re.match(r"nice[-_. ]?(ii|2)\b", Path(root).resolve().name, re.IGNORECASE):
        return NiceIIDataset
    return FolderDataset


def find_subsets(root: StrPath) -> list[str]:
    """The subsets that the data set in `root` is divided into."""
    return recognise(root)().subsets(sort_pictures(list_files(Path(root)))["image"])
