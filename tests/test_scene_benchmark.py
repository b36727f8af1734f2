import subprocess
import sys
from pathlib import Path


def test_every_scene_is_built_and_counted(real_data):
    script = Path(__file__).parents[1] / "benchmarks/scenes.py"
    run = subprocess.run([sys.executable, script, real_data, "--count", "1"], capture_output=True, text=True)
    counts = [line.split()[1] for line in run.stdout.splitlines()]
    assert len(counts) == 16 and set(counts) <= {"0/1", "1/1"}, run.stderr
    assert run.returncode == ("0/1" in counts)
