"""The record of finished images that lets a batch go on where it stopped."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mrcnn_iris.errors import IrisError
from mrcnn_iris.naming import JOURNAL, PAGE, PICTURE_FOLDERS, RESULTS, folded

FORMAT_VERSION = 1


class Journal:
    """For each output stem, its result line and a stamp of everything that the result depends on."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, stem: str) -> tuple[str, str] | None:
        """The stamp and the line."""
        return self._database.execute("SELECT stamp, line FROM done WHERE stem = ?", [_key(stem)]).fetchone()

    def put(self, stem: str, stamp: str, line: str) -> None:
        with self._database:
            self._database.execute("REPLACE INTO done VALUES (?, ?, ?)", [_key(stem), stamp, line])

    def forget(self, stems: Iterable[str]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM done WHERE stem = ?", ([_key(stem)] for stem in stems))


@contextmanager
def open_journal(out: Path) -> Iterator[Journal]:
    """Claims `out` as an output folder, for one process at a time."""
    check_output_folder(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IrisError(f"{out}: cannot make this output folder: {error.strerror}") from error
    try:
        with closing(sqlite3.connect(out / JOURNAL, timeout=0)) as database:
            # The lock lasts until the process ends, however it ends.
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise IrisError(f"{out}: was written by a newer mrcnn_iris; choose another --out")
            database.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;"
                "CREATE TABLE IF NOT EXISTS done (stem BLOB PRIMARY KEY, stamp TEXT, line TEXT);"
                f"PRAGMA user_version = {FORMAT_VERSION};"
            )
            yield Journal(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise IrisError(f"{out}: another run is writing to this folder") from error
        raise IrisError(f"{out}: cannot write to this output folder ({JOURNAL}: {error})") from error


def check_output_folder(out: Path) -> None:
    """Refuses a folder in which we would replace files that are not ours, such as labelled masks."""
    if (out / JOURNAL).exists():
        return
    for path in (out / name for name in (RESULTS, PAGE, *PICTURE_FOLDERS)):
        if any(path.iterdir()) if path.is_dir() else path.exists():
            raise IrisError(f"{path}: already exists and would be overwritten; choose another --out")


def _key(stem: str) -> bytes:
    return os.fsencode(folded(stem))
