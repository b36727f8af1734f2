"""Prints decisions, for people and as JSON."""

import json
import math
import sys
from collections.abc import Iterable
from typing import Any

from mrcnn_iris.recognition.capture import Eye
from mrcnn_iris.recognition.comparison import Comparison


def print_comparison(result: Comparison, names: Iterable[object], as_json: bool) -> int:
    """Returns the exit status."""
    if as_json:
        print_json(
            match=result.match,
            distance=result.distance if math.isfinite(result.distance) else None,
            rotation=None if result.rotation is None else round(result.rotation, 1),
            threshold=result.threshold,
            reason=result.reason,
            eyes=[describe_eye(eye) for eye in result.eyes],
        )
    else:
        note_eyes(names, result.eyes)
        figures = f"distance {result.distance:.3f}, threshold {result.threshold:.3f}"
        if result.match is None:
            print(f"cannot compare: {result.reason}")
        elif result.match:
            print(f"match: {figures}, rotation {result.rotation:.1f} degrees")
        else:
            print(f"no match: {figures}")
    return 0 if result.match else 1


def print_json(**fields: Any) -> None:
    print(json.dumps(fields, allow_nan=False))


def describe_eye(eye: Eye | None) -> dict[str, float] | None:
    if eye is None:
        return None
    return {key: round(value, 1) for key, value in eye.iris._asdict().items()} | {
        "position": eye.position,
        "found": eye.found,
    }


def note_eyes(names: Iterable[object], eyes: Iterable[Eye | None]) -> None:
    """Says which eye was used, wherever there was a choice."""
    for name, eye in zip(names, eyes, strict=True):
        if eye and eye.found > 1:
            side = {1: "left", eye.found: "right"}.get(eye.position, "middle")
            where = f"({eye.iris.x:.0f}, {eye.iris.y:.0f})"
            print(
                f"{name}: {eye.found} eyes; used the {side} one, at {where}. --eye chooses.", file=sys.stderr
            )
