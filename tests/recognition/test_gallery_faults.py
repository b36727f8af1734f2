"""Several processes on one gallery, and processes that die."""

import random
import resource
import subprocess
import sys
import time

import pytest

from mrcnn_iris.recognition.gallery import Gallery

# Enrols eyes of random texture, finds each again, and prints an id once `enroll` has returned.
WORKER = """
import sys
import cv2
import numpy as np
from mrcnn_iris import Gallery, Iris
from mrcnn_iris.geometry.circles import annulus_mask

path, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
circles = np.float32([64, 64, 64, 64, 60, 20])
gallery = Gallery(path, encoder="log-gabor", fmr=1e-9)
for number in range(first, first + count):
    texture = cv2.resize(np.random.default_rng(number).uniform(80, 120, (32, 32)), (128, 128))
    image = np.dstack([texture.astype(np.uint8)] * 3)
    iris = Iris.from_mask(image, circles, annulus_mask(circles, (128, 128)))
    gallery.enroll(str(number), iris)
    print(number, flush=True)
    assert gallery.identify(iris).match == str(number)
"""


def start(path, first, count, **options):
    command = [sys.executable, "-c", WORKER, str(path), str(first), str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def test_eight_processes_enrol_and_search_at_once(tmp_path):
    workers = [start(tmp_path / "people.db", 5 * index, 5) for index in range(8)]
    acknowledged = [id for worker in workers for id in worker.communicate()[0].split()]
    assert [worker.returncode for worker in workers] == [0] * 8
    assert len(acknowledged) == 40
    assert Gallery(tmp_path / "people.db").ids() == sorted(acknowledged)


def test_a_full_disk_loses_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    worker = start(tmp_path / "people.db", 0, 100, preexec_fn=limit, stderr=subprocess.PIPE)
    acknowledged, errors = worker.communicate()
    assert "GalleryError" in errors.splitlines()[-1]
    assert Gallery(tmp_path / "people.db").ids() == sorted(acknowledged.split()) != []


@pytest.mark.slow
def test_killed_enrolments_lose_nothing_that_was_acknowledged(tmp_path):
    rng, acknowledged = random.Random(0), set()
    for attempt in range(40):
        worker = start(tmp_path / "people.db", 1000 * attempt, 1000)
        acknowledged.add(worker.stdout.readline().strip())
        time.sleep(rng.uniform(0, 0.1))
        worker.kill()
        acknowledged.update(worker.stdout.read().split())
        worker.communicate()
        gallery = Gallery(tmp_path / "people.db")
        assert acknowledged <= set(gallery.ids())
        assert len(gallery) == len(gallery.ids())
