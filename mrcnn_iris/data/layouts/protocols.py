"""The two data sets of the Iris R-CNN paper, divided as the paper divides them."""

import re
from pathlib import Path

from mrcnn_iris.data.layouts.folder import FolderDataset
from mrcnn_iris.data.layouts.identities import MICHE_NAME
from mrcnn_iris.data.layouts.tree import File, subset_name

_PLACES = {"indoor": "IN", "outdoor": "OU", "train": "IN", "test": "OU"}
_DEVICES = ("GS4", "IP5", "GT2")


class NiceIIDataset(FolderDataset):
    """NICE-II: a training and a testing folder of 1,000 images each, with iris-black masks."""

    source = "nice-ii"

    def _select(self, root: Path, images: list[File], subset: str) -> list[File]:
        name = subset_name(subset)
        if name is None:
            return super()._select(root, images, subset)
        chosen = [image for image in images if image.subset == name]
        if chosen and name != "val" and len(chosen) != 1000:
            self.notes.append(f"{root}: {len(chosen)} {name} images, where the paper has 1,000")
        return chosen


class MicheDataset(FolderDataset):
    """MICHE-I. A subset is a device, a place or both: `IP5-indoor`, `GS4`, `outdoor`.

    `train` means indoor and `test` outdoor, unless folders with those names divide the images already.
    """

    source = "miche"

    def subsets(self, images: list[File]) -> list[str]:
        if any(image.subset for image in images):
            return super().subsets(images)
        names = [f"{device}-{place}" for device in _DEVICES for place in ("indoor", "outdoor")]
        return [name for name in names if self._select(Path(), images, name)]

    def _select(self, root: Path, images: list[File], subset: str) -> list[File]:
        wanted = {}
        for word in re.split(r"[-_/]", subset):
            name = subset_name(word) or word.lower()
            if word.upper() in _DEVICES:
                wanted["device"] = word.upper()
            elif subset_name(word) and any(image.subset for image in images):
                images = [image for image in images if image.subset == name]
            elif name in _PLACES:
                wanted["place"] = _PLACES[name]
            else:
                return super()._select(root, images, subset)
        return [
            image
            for image in images
            if not wanted
            or (
                (found := MICHE_NAME.fullmatch(image.key))
                and all(found[field].upper() == value for field, value in wanted.items())
            )
        ]
