"""Turns the paths that a user gives into a list of images, each with a name of its own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mrcnn_iris.errors import IrisError
from mrcnn_iris.images import find_images
from mrcnn_iris.naming import PICTURE_FOLDERS, folded, output_stems

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", ".ds_store")


class Input(NamedTuple):
    path: str
    name: str
    """Its `image` in the results: the path below the folder that was given, or a file's own name."""
    stem: str
    """What its output files are called."""


def collect_inputs(paths: Sequence[Path], out: Path | None = None) -> list[Input]:
    """Every image that `paths` name or hold, once each.

    If two paths would give one name, all names start from the folder that holds every path. Inputs
    that results in `out` would replace are refused.
    """
    roots: dict[str, str] = {}
    for path in paths:
        if path.is_dir():
            if out and out.exists() and path.samefile(out):
                raise IrisError(f"{out}: is the input folder; give --out a folder of its own")
            files, root = find_images(path), path
        else:
            # A shell's `*` brings these along.
            junk = path.name.lower() in _SYSTEM_FILES or path.name.startswith("._")
            files, root = [] if junk else [path], path.parent
        for file in files:
            roots.setdefault(os.path.abspath(file), os.path.abspath(root))
    if not any(map(os.path.lexists, roots)):
        reason = "no images found" if paths[0].exists() else "no such file or folder"
        raise IrisError(f"{paths[0]}: {reason}" + (", nor in the other paths" if len(paths) > 1 else ""))
    if out:
        _refuse_own_output(roots, out)

    names = [os.path.relpath(file, root) for file, root in roots.items()]
    if len(set(map(folded, names))) < len(names):
        common = os.path.commonpath(set(roots.values()))
        names = [os.path.relpath(file, common) for file in roots]
    names = [name.replace(os.sep, "/") for name in names]
    return list(map(Input, roots, names, output_stems(names), strict=True))


def _refuse_own_output(files: dict[str, str], out: Path) -> None:
    written = [Path(os.path.realpath(out / name)) for name in PICTURE_FOLDERS]
    for folder in {os.path.dirname(file) for file in files}:
        if any(Path(os.path.realpath(folder)).is_relative_to(target) for target in written):
            raise IrisError(f"{folder}: the results would be written over this input; choose another --out")
