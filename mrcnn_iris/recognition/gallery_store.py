"""Templates in and out of a gallery's tables."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrcnn_iris.errors import GalleryError, WeightsError
from mrcnn_iris.recognition import gallery_file
from mrcnn_iris.recognition.encoder_files import encoder_from_bytes, encoder_to_bytes
from mrcnn_iris.recognition.encoders import Encoder, FeatNet
from mrcnn_iris.recognition.grain import GRAIN_BYTES
from mrcnn_iris.recognition.short_codes import short_code, short_positions, shortlist
from mrcnn_iris.recognition.template import SHORT_BITS, Bank, Template, pack, unpack

SEARCH_ALL_UP_TO = 2000
"""A larger gallery is narrowed to this many candidates by short codes."""
_BLOCK_SLOTS = 1024
_SHORT_BYTES = SHORT_BITS // 8


class Entry(NamedTuple):
    """An enrolled eye."""

    template: Template
    sources: list[Template]
    """The template of each image, kept so that a later image can be refined with them."""
    grains: list[bytes]


class GalleryStore:
    """A gallery's encoder and eyes. The methods that take a connection run inside `transaction`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with gallery_file.transaction(path) as connection:
            positions, encoder = connection.execute(
                "SELECT short_positions, encoder FROM settings"
            ).fetchone()
        try:
            self.encoder = encoder_from_bytes(encoder, f"{path}: the gallery's encoder")
        except WeightsError as error:
            raise GalleryError(str(error)) from error
        self._positions = np.frombuffer(positions, "<i4").reshape(3, -1)
        self._short_codes = np.zeros((0, _SHORT_BYTES // 8), np.uint64)
        self._revisions: dict[int, int] = {}
        self._searching = threading.Lock()

    @staticmethod
    def create(path: Path, encoder: Encoder) -> None:
        carried = replace(encoder, parameters=None) if isinstance(encoder, FeatNet) else encoder
        positions = short_positions(encoder.shape).astype("<i4").tobytes()
        gallery_file.create(path, (encoder.fingerprint, positions, encoder_to_bytes(carried)))

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        with gallery_file.transaction(self.path, write) as connection:
            if (
                connection.execute("SELECT fingerprint FROM settings").fetchone()[0]
                != self.encoder.fingerprint
            ):
                raise GalleryError(f"{self.path}: replaced by a gallery of another encoder; open it again")
            yield connection

    def count(self, connection: sqlite3.Connection) -> int:
        return int(connection.execute("SELECT eyes FROM size").fetchone()[0])

    def ids(self, connection: sqlite3.Connection) -> list[str]:
        return [row[0] for row in connection.execute("SELECT id FROM eyes ORDER BY id")]

    def read(self, connection: sqlite3.Connection, id: str) -> Entry | None:
        row = connection.execute(
            "SELECT code, mask, grains, sources FROM eyes WHERE id = ?", (id,)
        ).fetchone()
        if row is None:
            return None
        code, mask, grains, sources = row
        template = self._template(code, mask, refined=bool(sources))
        parts = _pieces(sources, len(code))
        singles = [self._template(*pair) for pair in zip(parts[::2], parts[1::2], strict=True)]
        return Entry(template, singles or [template], _pieces(grains, GRAIN_BYTES))

    def write(self, connection: sqlite3.Connection, id: str, entry: Entry) -> None:
        """Adds an eye, or replaces the one with that id."""
        template, singles = entry.template, entry.sources if entry.template.refined else []
        sources = b"".join(pack(bits).tobytes() for one in singles for bits in (one.code, one.mask))
        [(slot,)] = connection.execute(
            "INSERT INTO eyes VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
            " (redundancy, code, mask, grains, sources) = (excluded.redundancy, excluded.code, excluded.mask,"
            " excluded.grains, excluded.sources) RETURNING slot",
            (
                id,
                template.redundancy,
                pack(template.code),
                pack(template.mask),
                b"".join(entry.grains),
                sources,
            ),
        )
        self._write_short_code(connection, slot, short_code(template, self._positions))

    def delete(self, connection: sqlite3.Connection, id: str) -> None:
        [(slot,)] = connection.execute("DELETE FROM eyes WHERE id = ? RETURNING slot", (id,))
        self._write_short_code(connection, slot, bytes(_SHORT_BYTES))

    def candidates(
        self, connection: sqlite3.Connection, probe: Template, max_rotation: float
    ) -> tuple[list[str], Bank]:
        """The ids and templates worth an exact comparison with a probe."""
        query = "SELECT id, code, mask, redundancy FROM eyes"
        if self.count(connection) <= SEARCH_ALL_UP_TO:
            rows = connection.execute(query).fetchall()
        else:
            with self._searching:
                codes = self._read_short_codes(connection)
                slots = shortlist(probe, codes, self._positions, SEARCH_ALL_UP_TO, max_rotation)
            query += " WHERE slot IN (SELECT value FROM json_each(?))"
            rows = connection.execute(query, (json.dumps(slots.tolist()),)).fetchall()
        codes, masks = (
            np.frombuffer(b"".join(row[column] for row in rows), np.uint64).reshape(-1, probe.code.size // 64)
            for column in (1, 2)
        )
        redundancy = np.array([row[3] for row in rows])
        return [row[0] for row in rows], Bank(codes, masks, redundancy, self.encoder.fingerprint)

    def _template(self, code: bytes, mask: bytes, refined: bool = False) -> Template:
        shape = self.encoder.shape
        return Template(unpack(code, shape), unpack(mask, shape), self.encoder.fingerprint, refined)

    def _write_short_code(self, connection: sqlite3.Connection, slot: int, code: bytes) -> None:
        number, place = divmod(slot, _BLOCK_SLOTS)
        connection.execute(
            "INSERT INTO blocks SELECT ?1, zeroblob(?2)"
            " WHERE NOT EXISTS (SELECT 1 FROM blocks WHERE number = ?1)",
            (number, _BLOCK_SLOTS * _SHORT_BYTES),
        )
        with connection.blobopen("blocks", "codes", number) as block:
            block.seek(place * _SHORT_BYTES)
            block.write(code)
        connection.execute("INSERT OR REPLACE INTO revisions VALUES (?, random())", (number,))

    def _read_short_codes(self, connection: sqlite3.Connection) -> np.ndarray:
        """The short code of every slot. Only the blocks that have changed are read again."""
        revisions = dict(connection.execute("SELECT number, revision FROM revisions"))
        missing = (max(revisions) + 1) * _BLOCK_SLOTS - len(self._short_codes)
        if missing > 0:
            self._short_codes = np.pad(self._short_codes, ((0, missing), (0, 0)))
        blocks = self._short_codes.reshape(-1, _BLOCK_SLOTS * self._short_codes.shape[1])
        for number, _ in revisions.items() - self._revisions.items():
            [(codes,)] = connection.execute("SELECT codes FROM blocks WHERE number = ?", (number,))
            blocks[number] = np.frombuffer(codes, np.uint64)
        self._revisions = revisions
        return self._short_codes


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
