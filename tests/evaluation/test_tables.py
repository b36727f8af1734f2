import csv

from mrcnn_iris.evaluation.tables import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", "-x.jpg", " @a", 'a,"b"\n眼.jpg', -1.5, float("inf"), None]
    write_csv(tmp_path / "t.csv", list("abcdefg"), [row])
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1] == ["'=1+1", "'-x.jpg", "' @a", 'a,"b"\n眼.jpg', "-1.5", "inf", ""]
