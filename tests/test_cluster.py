import os
import subprocess
import sys

import pytest
from PIL import Image

from mrcnn_iris.cli import main
from mrcnn_iris.data.rendering import render_eye


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for number in range(40):
        Image.fromarray(render_eye(number).image).save(folder / f"{number}.png")
    (folder / "cut.jpg").write_bytes(b"\xff\xd8")
    return folder


@pytest.fixture(scope="module")
def address():
    """A cluster of two nodes on loopback."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    cluster = pytest.importorskip("ray.cluster_utils").Cluster()
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False)
        yield cluster.address
    finally:
        cluster.shutdown()


def run(*arguments, cwd=None):
    command = [sys.executable, "-c", "import sys; from mrcnn_iris.cli import main; sys.exit(main())"]
    return subprocess.run(
        [*command, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=600
    )


def test_without_ray_the_error_says_what_to_install(photos, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["segment", str(photos), "--out", str(tmp_path), "--ray", "auto"]) == 2
    assert "[ray]" in capsys.readouterr().err


@pytest.mark.slow
def test_segment_on_a_cluster_writes_the_same_files(photos, address, tmp_path):
    outputs = []
    for name, options in {"local": [], "ray": ["--ray", address]}.items():
        assert run("segment", photos, "--out", name, *options, cwd=tmp_path).returncode == 2
        files = [path for path in (tmp_path / name).rglob("[!.]*") if path.is_file()]
        outputs.append({path.relative_to(tmp_path / name): path.read_bytes() for path in files})
    assert len(outputs[0]) > 160
    assert outputs[0] == outputs[1]


@pytest.mark.slow
def test_bulk_enrolment_on_a_cluster_gives_the_same_gallery(photos, address, tmp_path):
    outputs = []
    for name, options in {"local": [], "ray": ["--ray", address]}.items():
        gallery = ["--gallery", tmp_path / name]
        enrolled = run("enroll", photos.name, "--id-from", "file", *gallery, *options, cwd=photos.parent)
        outputs.append((enrolled.stdout, run("identify", photos / "7.png", *gallery, "--json").stdout))
    assert outputs[0][0].count("enrolled") > 30
    assert outputs[0] == outputs[1]
