"""What output files are called."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

RESULTS, PAGE, VIA = "results.jsonl", "index.html", "via_region_data.json"
JOURNAL = ".iris-rcnn.sqlite"
"""Records finished images, and so marks a folder as one that `segment` wrote."""
PICTURE_FOLDERS = ("masks", "strips", "strip_masks", "overlays")
_WRITTEN_BESIDE = {
    **dict.fromkeys(PICTURE_FOLDERS, JOURNAL),
    **dict.fromkeys(("roc.png", "det.png", "histogram.png"), "scores.csv"),
    **dict.fromkeys(("roc_by_masks.png", "roc_by_setting.png"), "mask_errors.csv"),
    "worst": "per_image.csv",
}


def is_own_output(folder: str | Path, name: str) -> bool:
    """Whether one of our commands wrote this picture or folder of pictures, which is then no input."""
    return name in _WRITTEN_BESIDE and Path(folder, _WRITTEN_BESIDE[name]).exists()


def mask_file(stem: str) -> str:
    return f"masks/{stem}.png"


def overlay_file(stem: str) -> str:
    return f"overlays/{stem}.jpg"


def strip_files(stem: str, index: int) -> tuple[str, str]:
    """The strip of an image's iris number `index`, and that strip's mask."""
    return f"strips/{stem}_{index}.png", f"strip_masks/{stem}_{index}.png"


def folded(name: str) -> str:
    """Equal for names that macOS or Windows would store as one file."""
    return unicodedata.normalize("NFC", name).casefold()


def output_stems(names: Sequence[str]) -> list[str]:
    """A stem for each relative path, such that no two share a file on any file system.

    Names that share a stem keep their extension. Those that are still alike get `~2`, `~3` and so on.
    """
    stems = [posixpath.splitext(name)[0] for name in names]
    counts = Counter(map(folded, stems))
    stems = [name if counts[folded(stem)] > 1 else stem for name, stem in zip(names, stems, strict=True)]
    wanted = set(map(folded, stems))
    given: set[str] = set()
    for index, stem in enumerate(stems):
        unique, number = stem, 1
        while folded(unique) in (given if number == 1 else wanted):
            number += 1
            unique = f"{stem}~{number}"
        given.add(folded(unique))
        wanted.add(folded(unique))
        stems[index] = unique
    return stems
