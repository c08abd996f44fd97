import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import changed

import heatward


def short_warning(weather, as_of):
    return heatward.Forecaster().fit(weather, as_of).warn(weather, as_of).row(0, named=True)


def test_madrid_is_warned_of_july_2022(station):
    assert short_warning(station("madrid_om"), "2022-07-12")["level"] >= 2


@pytest.mark.parametrize("dead_since", ["2017-07-20", "2016-01-01"])
def test_wuhan_is_warned_with_a_dead_hygrometer(station, dead_since):
    weather = changed(heatward.read(station("wuhan_cma")), dead_since, "2019-12-31", rh=None)
    warning = short_warning(weather, "2017-07-25")
    assert warning["level"] >= 1
    assert "estimated" in warning["notes"]


def test_bangkok_is_warned_though_its_heat_is_usual(station):
    warning = short_warning(station("bangkok_om"), "2023-04-05")
    assert warning["level"] >= 1
    assert warning["threshold1"] == 39.4


def test_our_scores_match_the_independent_scorer(shared, station):
    command = Path(sys.executable).with_name("heatward")
    scorer = [
        sys.executable,
        shared / "bench/skill.py",
        "--command",
        command,
        "--sites",
        "madrid_om,osaka_om",
    ]
    theirs = json.loads(subprocess.check_output(scorer, text=True).splitlines()[-1])
    ours = heatward.backtest(
        [station("madrid_om"), station("osaka_om")], "2023-01-01"
    ).scores.filter(model="auto")
    assert ours["rpss"].to_list() == pytest.approx(theirs["rpss"], abs=0.002)
    assert ours["macro_f1"].to_list() == pytest.approx(theirs["macro_f1"], abs=0.002)
