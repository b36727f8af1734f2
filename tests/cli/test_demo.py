from mrcnn_iris.cli import main
from mrcnn_iris.segmentation.results import read_records


def test_the_demo_segments_and_matches_rightly_and_can_be_run_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == main(["demo"]) == 0
    output = capsys.readouterr().out
    assert output.count("(the same eye): match") == output.count("(different eyes): no match") == 4
    counts = {record["image"]: len(record["irises"]) for record in read_records("iris-demo")}
    assert counts.pop("other-closed.png") == 0 and set(counts.values()) == {1}
    assert "The same eye" in (tmp_path / "iris-demo/index.html").read_text(encoding="utf-8")
