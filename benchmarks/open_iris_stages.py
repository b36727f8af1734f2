"""Times open-iris 1.11 in its own environment, for `speed.py`. Prints seconds as JSON.

Its segmenter is left out: circles and mask come from the .npz file given as the argument.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import iris
import numpy as np
import yaml

eye = np.load(sys.argv[1])
x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil = eye["circles"]
angles = np.radians(np.arange(360))
rim = np.column_stack([np.cos(angles), np.sin(angles)])
outline = iris.GeometryPolygons(
    pupil_array=rim * r_pupil + (x_pupil, y_pupil),
    iris_array=rim * r_iris + (x_iris, y_iris),
    eyeball_array=rim * 1.1 * r_iris + (x_iris, y_iris),
)
inputs = {
    "image": iris.IRImage(img_data=eye["image"], eye_side="left"),
    "noise_mask": iris.NoiseMask(mask=~eye["mask"]),
    "extrapolated_contours": outline,
    "eye_orientation": iris.EyeOrientation(angle=0),
}

# The stages, with the settings of its default pipeline.
settings = yaml.safe_load((Path(iris.__file__).parent / "pipelines/confs/pipeline.yaml").read_text())
bank = next(node["algorithm"]["params"] for node in settings["pipeline"] if node["name"] == "filter_bank")
normalise, encode, matcher = iris.LinearNormalization(), iris.IrisEncoder(), iris.HammingDistanceMatcher()
convolve = iris.ConvFilterBank(
    filters=[iris.GaborFilter(**entry["params"]) for entry in bank["filters"]],
    probe_schemas=[iris.RegularProbeSchema(**entry["params"]) for entry in bank["probe_schemas"]],
    maskisduplicated=bank["maskisduplicated"],
)

encoding, matching = [], []
for _ in range(7):
    started = time.perf_counter()
    template = encode.run(convolve.run(normalise.run(**inputs)))
    encoding.append(time.perf_counter() - started)
for _ in range(100):
    started = time.perf_counter()
    matcher.run(template, template)
    matching.append(time.perf_counter() - started)
print(json.dumps({"encode": statistics.median(encoding), "match": statistics.median(matching)}))
