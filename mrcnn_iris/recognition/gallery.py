"""Enrolled eyes in one file."""

import math
import sqlite3
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrcnn_iris.errors import GalleryError, IrisError
from mrcnn_iris.files import StrPath
from mrcnn_iris.recognition import gallery_file
from mrcnn_iris.recognition.capture import Capture, Eye, EyeSource, capture
from mrcnn_iris.recognition.comparison import Comparison, decide, doubt
from mrcnn_iris.recognition.encoder_files import EncoderSource, load_encoder
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.enrolment import EnrolmentRefused, join
from mrcnn_iris.recognition.gallery_store import Entry, GalleryStore
from mrcnn_iris.recognition.matching import MAX_ROTATION, match
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.recognition.thresholds import DEFAULT_FMR
from mrcnn_iris.segmentation.runtime import load_segmenter

MAX_ID_LENGTH = 256
_CANDIDATES = 10


class Candidate(NamedTuple):
    id: str
    distance: float


@dataclass(frozen=True)
class Identification:
    """True in a condition only for a match."""

    match: str | None
    candidates: list[Candidate]
    """The ten closest eyes, best first, whether they match or not."""
    reason: str | None
    """Why there is no decision."""
    eye: Eye | None

    def __bool__(self) -> bool:
        return self.match is not None


class Enrolment(NamedTuple):
    id: str
    images: int
    """How many pictures the eye's template now rests on."""
    eyes: tuple[Eye | None, ...]
    """The eye that was used in each new picture."""


class Gallery:
    """One eye for each id, in an SQLite file that holds templates and their encoder, but no pictures.

    A new gallery takes `encoder`; an existing one uses its own. `fmr` is the rate at which a stranger may be
    verified as one id, or identified as any. Threads and processes may use a gallery at once.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        encoder: EncoderSource = None,
        fmr: float = DEFAULT_FMR,
        max_rotation: float = MAX_ROTATION,
        weights: StrPath | None = None,
        create: bool = True,
    ) -> None:
        self.path, self.fmr, self.max_rotation, self.weights = (
            Path(path).absolute(),
            fmr,
            max_rotation,
            weights,
        )
        if gallery_file.is_new(self.path):
            if not create:
                raise GalleryError(f"{path}: no such gallery")
            self.encoder = load_encoder(encoder)
            # Bad settings leave no file.
            self._threshold()
            load_segmenter(weights)
            GalleryStore.create(self.path, self.encoder)
        self._store = GalleryStore(self.path)
        self.encoder = self._store.encoder if encoder is None else load_encoder(encoder)
        if self.encoder.fingerprint != self._store.encoder.fingerprint:
            raise GalleryError(
                f"{path}: holds templates of the encoder {self._store.encoder.fingerprint}, not"
                f" {self.encoder.fingerprint}; leave the encoder out to use its own, or start a new gallery"
            )

    def enroll(
        self, id: str, images: EyeSource | Sequence[EyeSource], *, eye: str | None = None
    ) -> Enrolment:
        """Adds an eye, or further pictures of one. All its pictures are refined into one template.

        Raises `EnrolmentRefused` for a poor picture, one of another eye, or an eye that has another id.
        """
        return self._enroll(id, _captures(self.encoder, self.weights, eye, images))

    def enroll_many(
        self,
        images: Mapping[str, EyeSource | Sequence[EyeSource]],
        *,
        eye: str | None = None,
        cluster: str | None = None,
        report: Callable[[str, Enrolment | IrisError], object] | None = None,
    ) -> dict[str, IrisError]:
        """`enroll` for each id, encoding on every core. Returns the ids that failed, with their errors.

        `report` is called with each outcome once it is stored. `cluster` is the address of a Ray cluster to
        encode on, whose machines see the same files.
        """
        from mrcnn_iris.cluster import spread_map

        failures = {}
        encode = partial(_captures_or_error, self.encoder, self.weights, eye)
        for id, pictures in zip(images, spread_map(encode, images.items(), cluster), strict=True):
            try:
                outcome = pictures if isinstance(pictures, IrisError) else self._enroll(id, pictures)
            except EnrolmentRefused as refusal:
                outcome = refusal
            if isinstance(outcome, IrisError):
                failures[id] = outcome
            if report:
                report(id, outcome)
        return failures

    def verify(self, id: str, image: EyeSource, *, eye: str | None = None) -> Comparison:
        """Compares the eye enrolled under an id, as the first, with a picture."""
        with self._store.transaction() as connection:
            entry = self._entry(connection, id)
        probe = capture(image, self.encoder, self.weights, eye)
        threshold = self._threshold(entry.template.refined)
        return decide(entry.template, entry.grains, [probe], threshold, self.max_rotation)

    def identify(self, image: EyeSource, *, eye: str | None = None) -> Identification:
        """Searches for the eye in a picture. The threshold tightens as the gallery grows."""
        probe = capture(image, self.encoder, self.weights, eye)
        if probe.problem or not probe.template:
            return Identification(None, [], f"{probe.name}: {probe.problem}", probe.eye)
        with self._store.transaction() as connection:
            candidates = self._closest(connection, probe.template)
            found, reason = self._matching(connection, candidates, [probe.grain])
        return Identification(found, candidates, reason, probe.eye)

    def remove(self, id: str) -> None:
        """Erases an id and its templates, leaving no trace of them in the file."""
        with self._store.transaction(write=True) as connection:
            self._entry(connection, id)
            self._store.delete(connection, _checked(id))
        gallery_file.compact(self.path)

    def ids(self) -> list[str]:
        with self._store.transaction() as connection:
            return self._store.ids(connection)

    def __len__(self) -> int:
        with self._store.transaction() as connection:
            return self._store.count(connection)

    def __contains__(self, id: str) -> bool:
        with self._store.transaction() as connection:
            return self._store.read(connection, _checked(id)) is not None

    def _enroll(self, id: str, pictures: list[Capture]) -> Enrolment:
        id = _checked(id)
        with self._store.transaction(write=True) as connection:
            known = self._store.read(connection, id)
            others = len(pictures) - 1 + (len(known.sources) if known else 0)
            entry = join(id, known, pictures, self._threshold(eyes=others), self.max_rotation)
            candidates = [one for one in self._closest(connection, entry.template) if one.id != id]
            if other := self._matching(connection, candidates, entry.grains)[0]:
                names = ", ".join(picture.name for picture in pictures)
                raise EnrolmentRefused(f"{names}: this eye is already enrolled as {other!r}")
            self._store.write(connection, id, entry)
        return Enrolment(id, len(entry.sources), tuple(picture.eye for picture in pictures))

    def _closest(self, connection: sqlite3.Connection, probe: Template) -> list[Candidate]:
        ids, bank = self._store.candidates(connection, probe, self.max_rotation)
        distances = match([probe], bank, self.max_rotation).distance[0]
        closest = (Candidate(ids[n], float(distances[n])) for n in np.argsort(distances)[:_CANDIDATES])
        return [candidate for candidate in closest if math.isfinite(candidate.distance)]

    def _matching(
        self, connection: sqlite3.Connection, candidates: list[Candidate], grains: list[bytes]
    ) -> tuple[str | None, str | None]:
        """The closest id that matches, or else why one that is close enough was doubted."""
        eyes, reason = self._store.count(connection), None
        for id, distance in candidates:
            entry = self._entry(connection, id)
            threshold = self._threshold(entry.template.refined, eyes)
            if distance <= threshold:
                reason = max(doubt(distance, threshold, entry.grains, one) for one in grains)
                if not reason:
                    return id, None
        return None, reason

    def _entry(self, connection: sqlite3.Connection, id: str) -> Entry:
        entry = self._store.read(connection, _checked(id))
        if entry is None:
            raise GalleryError(f"{self.path}: holds no id {id!r}")
        return entry

    def _threshold(self, refined: bool = False, eyes: int = 1) -> float:
        return self.encoder.tail(refined).threshold(self.fmr, self.max_rotation, eyes)


def _captures(
    encoder: Encoder, weights: StrPath | None, eye: str | None, images: EyeSource | Sequence[EyeSource]
) -> list[Capture]:
    several = images if isinstance(images, Sequence) and not isinstance(images, str) else [images]
    if not several:
        raise GalleryError("expected at least one image to enrol")
    return [capture(one, encoder, weights, eye, f"image {n}") for n, one in enumerate(several, 1)]


def _captures_or_error(
    encoder: Encoder,
    weights: StrPath | None,
    eye: str | None,
    enrolment: tuple[str, EyeSource | Sequence[EyeSource]],
) -> list[Capture] | IrisError:
    id, images = enrolment
    try:
        _checked(id)
        return _captures(encoder, weights, eye, images)
    except IrisError as error:
        return error


def _checked(id: str) -> str:
    """The id in one Unicode form, so that a name typed on any system finds it."""
    if not isinstance(id, str) or not id.strip() or len(id) > MAX_ID_LENGTH:
        raise GalleryError(f"expected text of 1 to {MAX_ID_LENGTH} characters as the id, got {id!r:.80}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in id):
        raise GalleryError(f"the id {id!r} holds a control character, or bytes that are not text")
    return unicodedata.normalize("NFC", id)
