import gzip
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

from heatward import HeatwardError
from heatward.drift import KLEnsemble
from heatward.streams.experiment import read_intel_lab
from heatward.streams.reader import read_blocks

X = np.random.default_rng(0).normal(size=(400, 2)).round(2)
Y = np.where(X.sum(axis=1) > 0, "wet", "dry")
ROWS = [f"{a},{b},{label}" for (a, b), label in zip(X, Y, strict=True)]
CSV = "\n".join(["heat,light,state", *ROWS]) + "\n"
OPTIONS = ("--label", "state", "--block", "100")
SAVED_AS = {
    "clean": CSV.encode(),
    "gzip": gzip.compress(CSV.encode()),
    "windows": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "units": CSV.replace("state\n", "state\n°C,lux,\n").encode(),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "decimal commas": CSV.replace(",", ";").replace(".", ",").encode(),
    "title and gaps": (
        "Sensor export\n\n" + CSV.replace("state", "STATE").replace("\n", "\n,,\n")
    ).encode(),
    "timestamps": "\n".join(
        ["when,heat,light,state", *(f"2024-01-01 10:00,{row}" for row in ROWS)]
    ).encode(),
    "arff": "\n".join(
        [
            "% made up",
            "@RELATION r",
            "@attribute 'heat' real",
            "@attribute light numeric",
            "@attribute state {wet,dry}",
            "@data",
            "% rows",
        ]
        + [row.replace("wet", "'wet'") for row in ROWS]
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_stream_as_people_save_it_gives_the_clean_rows(tmp_path, form):
    (tmp_path / "s").write_bytes(SAVED_AS[form])
    blocks = list(read_blocks(tmp_path / "s", "state", 150))
    assert [len(block.rows) for block in blocks] == [150, 150, 100]
    assert blocks[0].features == ["heat", "light"]
    assert np.array_equal(np.vstack([block.rows for block in blocks]), X)
    assert pl.concat(block.labels for block in blocks).to_list() == Y.tolist()


def test_categories_and_missing_cells(tmp_path, caplog):
    (tmp_path / "s").write_text("room,heat,state\nhall,1,a\nlab,?,\nhall,oops,1.0\n,4,1\nlab,5,a\n")
    (block,) = read_blocks(tmp_path / "s", "state", 10)
    assert np.array_equal(
        block.rows.T, [[0, 1, 0, np.nan, 1], [1, np.nan, np.nan, 4, 5]], equal_nan=True
    )
    assert block.labels.to_list() == ["a", None, "1", "1", "a"]
    assert "line 4: 'oops'" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "Check --label"),
        ("a,state\n", "no rows"),
        ("a,state\n1,2,3\n", "line 2 has 3 cells"),
    ],
)
def test_bad_streams_name_the_cause(tmp_path, content, cause):
    (tmp_path / "s.csv").write_text(content)
    with pytest.raises(HeatwardError, match=f"s.csv.*{cause}"):
        list(read_blocks(tmp_path / "s.csv", "state", 10))


def test_scores_from_standard_input_match_the_estimator(cli, tmp_path):
    done = cli(
        "stream",
        "-",
        *OPTIONS,
        "--sweep",
        "--format",
        "json",
        "--predictions",
        "p.csv",
        "--plot",
        "p.png",
        stdin=CSV,
    )
    scores = {row["model"]: row for row in json.loads(done.stdout)}
    model, predicted = KLEnsemble(random_state=0), []
    for start in (0, 100, 200):
        predicted += (
            model.partial_fit(X[start : start + 100], Y[start : start + 100])
            .predict(X[start + 100 : start + 200])
            .tolist()
        )
    assert pl.read_csv(tmp_path / "p.csv")["kl_prediction"].to_list() == [None] * 100 + predicted
    assert scores["KLEnsemble"]["accuracy"] == pytest.approx((Y[100:] == predicted).mean())
    assert scores["KLEnsemble"]["macro_f1"] == pytest.approx(
        f1_score(Y[100:], predicted, average="macro")
    )
    assert scores["n=5, k=0"]["accuracy"] == scores["unweighted vote"]["accuracy"]
    assert scores["n=1, k=5"]["accuracy"] == scores["last block's model"]["accuracy"]
    assert scores["DriftEnsemble"]["blocks_won"] == 3
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_rows_without_a_label_are_predicted_and_not_learned(cli, tmp_path):
    unlabelled = [row.removesuffix("wet").removesuffix("dry") for row in ROWS[100:]]
    (tmp_path / "s.csv").write_text("\n".join(["heat,light,state", *ROWS[:100], *unlabelled]))
    cli("stream", "s.csv", *OPTIONS, "--predictions", "p.csv")
    assert (pl.read_csv(tmp_path / "p.csv")["prediction"][100:].to_numpy() == Y[100:]).mean() > 0.9


def test_the_intel_lab_file_is_cleaned_and_put_in_time_order(cli, tmp_path):
    lines = [
        f"2004-03-01 10:{minute:02d}:0{mote}.5 {minute} {mote} {18 + mote + minute / 100} 40.1 "
        "45.08 2.69"
        for mote in range(1, 6)
        for minute in range(30)
    ]
    faulty = [
        lines[0],
        "2004-03-01 11:00:00 9 1 122.153 -3.9 11.04 2.03",
        "2004-03-01 11:00:30 10 2    2.1",
    ]
    (tmp_path / "data.txt").write_text("\r\n".join(lines + faulty))
    blocks = read_intel_lab(tmp_path / "data.txt", 40)
    assert pl.concat(block.labels for block in blocks).to_list() == list("1234") * 30
    assert blocks[0].rows[1].tolist() == [20, 40.1, 45.08, 2.69]
    scores = json.loads(cli("experiment", "data.txt", "--block", 40, "--format", "json").stdout)
    assert [row["member"] for row in scores if row["model"] == "KLEnsemble"] == [
        "cart",
        "knn",
        "svm",
    ]
    assert scores[0]["accuracy"] == 1


def test_real_streams_by_the_independent_scorer(shared):
    output = subprocess.check_output([sys.executable, shared / "bench/stream.py"], text=True)
    accuracy = json.loads(output.splitlines()[-1])["accuracy"]
    assert accuracy["DriftEnsemble"] >= 85.5
    assert accuracy["KLEnsemble"] == pytest.approx(65.1, abs=2)
