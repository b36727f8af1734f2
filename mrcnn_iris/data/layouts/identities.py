"""Whose eye an image shows: from `identities.csv`, from the names that public sets use, or from folders."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mrcnn_iris.data.layouts.tree import fold
from mrcnn_iris.data.tables import IMAGE_COLUMN, Row, read_table
from mrcnn_iris.errors import DatasetError

MICHE_NAME = re.compile(
    r"(?:.*/)?(?P<subject>\d+)_(?P<device>IP5|GS4|GT2)_(?P<place>IN|OU)_[FR]_(?P<eye>[LR])I_[^/]*",
    re.IGNORECASE,
)
_NAMES = [
    MICHE_NAME,
    re.compile(r"(?:.*/)?(?P<subject>C\d+)_S\d+_I\d+", re.IGNORECASE),  # UBIRIS.v2, which numbers eyes
    re.compile(r"(?:.*/)?(?P<subject>\d+)/\d+_(?P<eye>[LR])", re.IGNORECASE),  # IIT Delhi
    re.compile(r"(?:.*/)?(?P<subject>S\d{4})(?P<eye>[LR])\d\d", re.IGNORECASE),  # CASIA
]
_SIDES = {"l": "L", "left": "L", "os": "L", "r": "R", "right": "R", "od": "R"}
_COLUMNS = {
    **IMAGE_COLUMN,
    **dict.fromkeys(("subject", "subjectid", "person", "personid"), "subject"),
    **dict.fromkeys(("eye", "side"), "eye"),
    "identity": "identity",
}


class Person(NamedTuple):
    subject: str
    identity: str
    """One eye of the subject."""


def read_identities(file: Path) -> Iterator[tuple[str, Person]]:
    """Each image of a table with the columns `image,subject,eye`, or `image,identity`."""
    rows = read_table(file, _COLUMNS, lambda keys: "image" in keys and bool(keys & {"subject", "identity"}))
    if rows is None:
        raise DatasetError(f"{file}: expected a header with the columns image, subject and eye")
    sided = any(row.cells.get("eye") for row in rows)
    _check_eyes(file, rows)
    spellings: dict[tuple[str, str], str] = {}
    for line, cells, _ in rows:
        subject, identity = cells.get("subject"), cells.get("identity")
        for column in {"subject", "identity"} & cells.keys():
            first = spellings.setdefault((column, re.sub(r"^0+\B", "", fold(cells[column]))), cells[column])
            if first != cells[column]:
                raise DatasetError(
                    f"{file}, line {line}: {cells[column]!r} and {first!r} may be one {column} or two;"
                    " spell them alike or further apart"
                )
        if not cells["image"]:
            raise DatasetError(f"{file}, line {line}: the row names no image")
        if identity:
            yield cells["image"], Person(subject or identity, identity)
        elif subject and sided and not cells["eye"]:
            raise DatasetError(f"{file}, line {line}: the eye is missing")
        elif subject:
            yield cells["image"], _person(subject, cells.get("eye"))


def _check_eyes(file: Path, rows: list[Row]) -> None:
    """A mistyped side would silently make a third eye. Any two codes will do, such as 0 and 1."""
    first: dict[str, Row] = {}
    for row in rows:
        if row.cells.get("eye") and not row.cells.get("identity"):
            first.setdefault(_side(row.cells["eye"]), row)
    codes = [row for side, row in first.items() if side not in _SIDES.values()]
    if extra := codes if len(codes) < len(first) else codes[2:]:
        raise DatasetError(
            f"{file}, line {extra[0].line}: expected left or right as the eye, got {extra[0].cells['eye']!r}"
        )


def identities_from_paths(names: Sequence[str]) -> list[Person | None]:
    """By a known naming scheme, or else by folder: one for each eye, or `<subject>/<L or R>`."""
    paths = [PurePosixPath(name) for name in names]
    schemes = [
        next(filter(None, (rule.fullmatch(str(path.with_suffix(""))) for rule in _NAMES)), None)
        for path in paths
    ]
    if any(schemes):
        return [
            found and _person(found["subject"].upper(), found.groupdict().get("eye")) for found in schemes
        ]
    if len({path.parent for path in paths}) < 2:
        return [None] * len(paths)
    return [_from_folders(path.parent.parts) for path in paths]


def _from_folders(folders: tuple[str, ...]) -> Person | None:
    if len(folders) > 1 and folders[-1].lower() in _SIDES:
        return _person("/".join(folders[:-1]), folders[-1])
    if not folders or folders[-1].lower() in _SIDES:
        return None
    sided = re.fullmatch(rf"(.+)[_ -]({'|'.join(_SIDES)})", "/".join(folders), re.IGNORECASE)
    return Person(sided[1] if sided else "/".join(folders), "/".join(folders))


def _person(subject: str, eye: str | None) -> Person:
    return Person(subject, f"{subject}_{_side(eye)}" if eye else subject)


def _side(eye: str) -> str:
    """`L` or `R`, however it is spelt; any other code in lower case."""
    return _SIDES.get(re.sub(r"\W|eye", "", fold(eye)), fold(eye))
