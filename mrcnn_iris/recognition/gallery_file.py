"""The SQLite file of a gallery. Each operation has its own connection, so threads may share it."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from mrcnn_iris.errors import GalleryError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"IRIS")
_WAIT_SECONDS = 600
_SCHEMA = (
    # `encoder` is an encoder file, and `short_positions` the int32 `[3, bits]` that short codes are cut at.
    "CREATE TABLE settings (fingerprint TEXT NOT NULL, short_positions BLOB NOT NULL, encoder BLOB NOT NULL)",
    # `sources` holds the code and mask of each image of a refined eye, and is empty for the others.
    "CREATE TABLE eyes (slot INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, redundancy REAL NOT NULL,"
    " code BLOB NOT NULL, mask BLOB NOT NULL, grains BLOB NOT NULL, sources BLOB NOT NULL)",
    # The short codes of consecutive slots, and for each block a number that changes when it does.
    "CREATE TABLE blocks (number INTEGER PRIMARY KEY, codes BLOB NOT NULL)",
    "CREATE TABLE revisions (number INTEGER PRIMARY KEY, revision INTEGER NOT NULL)",
    "CREATE TABLE size (eyes INTEGER NOT NULL)",
    "INSERT INTO size VALUES (0)",
    "CREATE TRIGGER added AFTER INSERT ON eyes BEGIN UPDATE size SET eyes = eyes + 1; END",
    "CREATE TRIGGER removed AFTER DELETE ON eyes BEGIN UPDATE size SET eyes = eyes - 1; END",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def is_new(path: Path) -> bool:
    """Whether there is no gallery at a path yet: no file, or one that a first enrolment left empty."""
    if not path.exists():
        return True
    with _connect(path) as connection:
        return _is_empty(connection)


def create(path: Path, settings: Sequence[object]) -> None:
    """Makes a gallery that only its owner can read, unless another process has just made it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    with _connect(path) as connection:
        connection.execute("BEGIN IMMEDIATE")
        if _is_empty(connection):
            os.chmod(path, 0o600)
            for statement in _SCHEMA:
                connection.execute(statement)
            connection.execute("INSERT INTO settings VALUES (?, ?, ?)", settings)
        connection.execute("COMMIT")


@contextmanager
def transaction(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A consistent view of a gallery. Changes are kept only if the block ends without an error."""
    with _connect(path) as connection:
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise GalleryError(f"{path}: not a gallery")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise GalleryError(f"{path}: gallery format version {version} needs a newer mrcnn_iris")
        yield connection
        connection.execute("COMMIT")


def compact(path: Path) -> None:
    """Rewrites the file. Deleted rows are overwritten, but a page may keep a copy from before a move."""
    with _connect(path) as connection:
        connection.execute("VACUUM")


def _is_empty(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    address = f"{path.resolve().as_uri()}?mode=rw"
    try:
        with closing(
            sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute("PRAGMA secure_delete = ON")
            yield connection
    except sqlite3.OperationalError as error:
        raise GalleryError(f"{path}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise GalleryError(f"{path}: damaged, or not a gallery ({error})") from error
