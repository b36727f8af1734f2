"""Times cheshm's pupil and limbus detectors in their own environment, for `speed.py`. Prints seconds as JSON.

It is told the iris radius to within a quarter, from the .npz file given as the argument.
"""

import json
import statistics
import sys
import time

import numpy as np
from cheshm.limbus_detectors.daugman.integro_differential import detect_limbus
from cheshm.pupil_detectors.Simple import detect_pupil

eye = np.load(sys.argv[1])
image, radius = eye["image"], eye["circles"][4]
times = []
for _ in range(20):
    started = time.perf_counter()
    detect_limbus(image, detect_pupil(image)["center"], r_min=int(0.75 * radius), r_max=int(1.25 * radius))
    times.append(time.perf_counter() - started)
print(json.dumps({"circles": statistics.median(times)}))
