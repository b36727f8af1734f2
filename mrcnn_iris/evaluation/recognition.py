"""Compares every pair of a data set's images, and reports the errors."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.people import people
from mrcnn_iris.errors import ImageError
from mrcnn_iris.evaluation.curves import plot_det, plot_histograms, plot_rocs
from mrcnn_iris.evaluation.error_rates import Curve, Scores, bootstrap, rank_one_hits
from mrcnn_iris.evaluation.tables import write_csv
from mrcnn_iris.files import atomic_write
from mrcnn_iris.parallel import threaded_map, with_progress
from mrcnn_iris.recognition.capture import Capture, encode_eye
from mrcnn_iris.recognition.comparison import doubt
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.matching import MAX_ROTATION, distance_table
from mrcnn_iris.recognition.samples import IrisFinder
from mrcnn_iris.recognition.thresholds import DEFAULT_FMR

UNREADABLE = "unreadable"


def evaluate_recognition(
    dataset: Dataset,
    finder: IrisFinder,
    encoder: Encoder,
    out: Path,
    fmr: float = DEFAULT_FMR,
    max_rotation: float = MAX_ROTATION,
) -> dict[str, Any]:
    """Writes `metrics.json`, `scores.csv`, `refusals.csv` and three plots, and returns the metrics.

    Rates are in per cent. They rank every pair by distance; only `decisions` heeds the quality gate.
    """
    eyes, subjects = people(dataset)
    threshold = encoder.tail().threshold(fmr, max_rotation)
    out.mkdir(parents=True, exist_ok=True)
    pictures = capture_all(dataset, finder, encoder)
    templates = [picture.template for picture in pictures]
    table = distance_table(templates, templates, max_rotation)
    a, b = np.triu_indices(len(pictures), 1)
    distances, genuine = table[a, b], eyes[a] == eyes[b]
    scores = Scores(distances, genuine)
    hits = rank_one_hits(table, eyes)
    searched = ~np.isnan(hits)

    def measure(draws: np.ndarray) -> dict[str, float]:
        counts = draws[subjects]
        weights = counts[a] * np.where(subjects[a] == subjects[b], 1, counts[b])
        if not (weights[genuine].any() and weights[~genuine].any()):
            return {}
        return {
            **_rates(scores.curve(weights)),
            "rank_1": 100 * np.average(hits[searched], weights=counts[searched]),
        }

    metrics = {
        "encoder": encoder.fingerprint,
        "unit_of_rates": "per cent",
        "images": len(pictures),
        "genuine_pairs": len(scores.genuine),
        "impostor_pairs": len(scores.impostor),
        **measure(np.ones(subjects.max() + 1, int)),
        "d_prime": scores.d_prime,
        "failure_rate": 100 * templates.count(None) / len(pictures),
        "unreadable_images": sum(str(picture.problem).startswith(UNREADABLE) for picture in pictures),
        "intervals_95": bootstrap(measure, subjects.max() + 1),
        "decisions": {"stated_fmr": 100 * fmr, **decisions(pictures, a, b, distances, genuine, threshold)},
    }
    names = [picture.name for picture in pictures]
    rows = ((names[i], names[j], round(float(value), 6)) for i, j, value in zip(a, b, distances, strict=True))
    write_csv(out / "scores.csv", ("a", "b", "distance"), rows)
    write_csv(
        out / "refusals.csv",
        ("image", "reason"),
        ((one.name, one.problem) for one in pictures if one.problem),
    )
    plot_rocs({"ROC": {encoder.name: scores.curve()}}, out / "roc.png")
    plot_det(encoder.name, scores.curve(), out / "det.png")
    plot_histograms(scores, threshold, out / "histogram.png")
    with atomic_write(out / "metrics.json") as scratch:
        scratch.write_text(json.dumps(metrics, indent=2) + "\n")
    return metrics


def capture_all(dataset: Dataset, finder: IrisFinder, encoder: Encoder) -> list[Capture]:
    """Every image's template, or why it has none."""

    def one(image_id: int) -> Capture:
        name = dataset.image_info[image_id]["name"]
        try:
            return encode_eye(finder.find(dataset, image_id, dataset.load_image(image_id)), encoder, name)
        except ImageError as error:
            return Capture(name, f"{UNREADABLE}: {error}")

    return list(with_progress(threaded_map(one, range(dataset.num_images)), dataset.num_images))


def _rates(curve: Curve) -> dict[str, float]:
    return {
        "eer": 100 * curve.eer,
        "fnmr_at_fmr_0.1": 100 * curve.fnmr_at(1e-3),
        "fnmr_at_fmr_0": 100 * curve.fnmr_at(0),
    }


def decisions(
    pictures: Sequence[Capture],
    a: np.ndarray,
    b: np.ndarray,
    distances: np.ndarray,
    genuine: np.ndarray,
    threshold: float,
) -> dict[str, float]:
    """What `compare` would say of each pair."""
    poor = np.array([bool(picture.problem) for picture in pictures])
    refused = poor[a] | poor[b] | np.isinf(distances)
    for pair in np.flatnonzero(~refused & (distances <= threshold)):
        refused[pair] = bool(
            doubt(distances[pair], threshold, [pictures[a[pair]].grain], pictures[b[pair]].grain)
        )
    matched = ~refused & (distances <= threshold)
    return {
        "threshold": threshold,
        "images_refused": int(poor.sum()),
        "false_matches": int(matched[~genuine].sum()),
        "fmr": 100 * float(matched[~genuine].mean()),
        "genuine_refused": 100 * float(refused[genuine].mean()),
        "genuine_rejected": 100 * float((~refused & ~matched)[genuine].mean()),
    }
