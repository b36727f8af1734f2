"""The experiment of Li and Savvides: what refining the masks of enrolled images does to the errors."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.people import people
from mrcnn_iris.evaluation.curves import plot_rocs
from mrcnn_iris.evaluation.error_rates import Scores
from mrcnn_iris.evaluation.tables import write_csv
from mrcnn_iris.geometry.rubber_sheet import unwrap_mask
from mrcnn_iris.images import to_grey
from mrcnn_iris.parallel import map_images
from mrcnn_iris.recognition.capture import choose_eye
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.matching import MAX_ROTATION, distance_table
from mrcnn_iris.recognition.refinement import refine, vote
from mrcnn_iris.recognition.rough_masks import ESTIMATORS
from mrcnn_iris.recognition.samples import IrisFinder
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.recognition.thresholds import DEFAULT_FMR, check_fmr

SOURCES = (*ESTIMATORS, "iris-rcnn")
SETTINGS = ("baseline", "algorithm1", "algorithm2", "control", "vote")
"""The paper's three; then all enrolment images unrefined, and their majority vote."""
COLUMNS = ("masks", "setting", "eer", "frr_at_far_0.1", "frr_at_far_0", "fisher_ratio", "frr_at_fmr")
REPEATS = 10


class Split(NamedTuple):
    enrolled: list[np.ndarray]
    """Each eye's enrolment images. The first of them stands alone in the baseline and in Algorithm 1."""
    probes: np.ndarray


class _Encoded(NamedTuple):
    templates: dict[str, Template]
    """By source of mask; empty where no iris was found."""
    errors: dict[str, float]
    """The share of the strip where each mask is wrong; empty without a labelled mask."""


_UNREADABLE = _Encoded({}, {})


def split_eyes(eyes: np.ndarray, seed: int) -> Split:
    """Halves each eye's images at random. An odd image is enrolled."""
    rng = np.random.default_rng(seed)
    halves = [np.array_split(rng.permutation(np.flatnonzero(eyes == eye)), 2) for eye in np.unique(eyes)]
    return Split([first for first, _ in halves], np.concatenate([second for _, second in halves]))


def run_experiment(
    templates: Sequence[Template | None],
    eyes: np.ndarray,
    max_rotation: float = MAX_ROTATION,
    plain: bool = True,
) -> dict[str, Scores]:
    """The scores of each setting, pooled over the repeats. None stands for a failed segmentation."""
    rough = distance_table(templates, templates, max_rotation, plain)
    pooled: dict[str, list[np.ndarray]] = {setting: [] for setting in SETTINGS}
    genuine = []
    for seed in range(REPEATS):
        enrolled, probes = split_eyes(eyes, seed)
        refined = list(templates)
        voted: list[Template | None] = []
        for images in enrolled:
            found = {image: one for image in images if (one := templates[image])}
            for image, template in zip(found, refine(list(found.values()), max_rotation), strict=True):
                refined[image] = template
            voted.append(vote(list(found.values()), max_rotation) if found else None)
        gallery = np.concatenate(enrolled)
        firsts = np.cumsum([0, *map(len, enrolled[:-1])])
        unrefined = rough[np.ix_(probes, gallery)]
        against_refined, against_voted = (
            distance_table([templates[image] for image in probes], known, max_rotation, plain)
            for known in ([refined[image] for image in gallery], voted)
        )
        pooled["baseline"].append(unrefined[:, firsts])
        pooled["algorithm1"].append(against_refined[:, firsts])
        pooled["algorithm2"].append(np.minimum.reduceat(against_refined, firsts, axis=1))
        pooled["control"].append(np.minimum.reduceat(unrefined, firsts, axis=1))
        pooled["vote"].append(against_voted)
        genuine.append(eyes[probes, None] == eyes[gallery[firsts]])
    return {setting: Scores(np.ravel(tables), np.ravel(genuine)) for setting, tables in pooled.items()}


def evaluate_refinement(
    dataset: Dataset,
    finder: IrisFinder,
    encoder: Encoder,
    out: Path,
    fmr: float = DEFAULT_FMR,
    max_rotation: float = MAX_ROTATION,
    plain: bool = True,
) -> tuple[list[tuple[object, ...]], dict[str, float], int]:
    """Writes `table.csv`, `mask_errors.csv` and the plots.

    Returns the rows and the errors, in per cent, and how many images could not be read.
    """
    check_fmr(fmr)
    eyes = people(dataset)[0]
    out.mkdir(parents=True, exist_ok=True)
    images = map_images(
        lambda image_id: _encode(dataset, image_id, finder, encoder), dataset.num_images, _UNREADABLE
    )
    scores = {
        source: run_experiment([image.templates.get(source) for image in images], eyes, max_rotation, plain)
        for source in SOURCES
    }
    curves = {source: {name: one.curve() for name, one in scores[source].items()} for source in SOURCES}
    rows: list[tuple[object, ...]] = []
    for source, settings in curves.items():
        for setting, curve in settings.items():
            rates = 100 * np.array([curve.eer, curve.fnmr_at(1e-3), curve.fnmr_at(0)])
            measures = (*rates, scores[source][setting].fisher_ratio, 100 * curve.fnmr_at(fmr))
            rows.append((source, setting, *(round(float(value), 3) for value in measures)))
    labelled = [image.errors for image in images if image.errors]
    errors = {
        source: round(100 * float(np.mean([one[source] for one in labelled])), 2)
        for source in SOURCES
        if labelled
    }
    write_csv(out / "table.csv", COLUMNS, rows)
    write_csv(out / "mask_errors.csv", ("masks", "wrong_pixels"), errors.items())
    plot_rocs(curves, out / "roc_by_masks.png")
    by_setting = {name: {source: curves[source][name] for source in SOURCES} for name in SETTINGS}
    plot_rocs(by_setting, out / "roc_by_setting.png")
    return rows, errors, sum(image is _UNREADABLE for image in images)


def _encode(dataset: Dataset, image_id: int, finder: IrisFinder, encoder: Encoder) -> _Encoded:
    iris = choose_eye(finder.find(dataset, image_id, dataset.load_image(image_id)))
    labelled = np.asarray(dataset.load_mask(image_id)[0].any(axis=-1))
    if iris is None:
        return _Encoded({}, dict.fromkeys(SOURCES, 1.0) if labelled.size else {})
    strip = to_grey(iris.strip)
    masks = {name: estimate(strip) for name, estimate in ESTIMATORS.items()} | {SOURCES[-1]: iris.strip_mask}
    truth = unwrap_mask(labelled, iris.circles) if labelled.size else None
    return _Encoded(
        {source: encoder.encode(strip, mask) for source, mask in masks.items()},
        {source: float(np.mean(mask != truth)) for source, mask in masks.items() if truth is not None},
    )
