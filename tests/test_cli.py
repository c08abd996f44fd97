import io
import json
import string
import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest
from helpers import PREDICTION, changed

import heatward

AS_OF = ("--as-of", "2023-07-20")


@pytest.fixture(autouse=True)
def _station_file(town, tmp_path):
    town.write_csv(tmp_path / "town.csv")


def test_the_demo_says_that_it_is_simulated(cli):
    shown = cli("demo").stdout
    assert shown.count("SIMULATED") == 3
    assert all(word in shown for word in ("Red", "Normal", "UNKNOWN", "Official warnings"))


def test_formats_agree(cli, tmp_path):
    rows = json.loads(
        cli("warn", "town.csv", *AS_OF, "--format", "json", "--daily", "d.csv").stdout
    )
    table = pl.read_csv(io.StringIO(cli("warn", "town.csv", *AS_OF, "--format", "csv").stdout))
    assert table.columns[:10] == PREDICTION
    assert table.select(PREDICTION).to_dicts() == [{k: row[k] for k in PREDICTION} for row in rows]
    assert [(row["start"], row["end"]) for row in rows] == [
        ("2023-07-21", "2023-07-23"),
        ("2023-07-24", "2023-07-27"),
        ("2023-07-28", "2023-08-19"),
    ]
    assert pl.read_csv(tmp_path / "d.csv").shape == (30, 12)


def test_a_dead_station_is_unknown_and_exits_3(cli, town, tmp_path):
    changed(town, "2023-07-10", "2023-12-31", tmax=None).write_csv(tmp_path / "dead.csv")
    rows = json.loads(cli("warn", "dead.csv", *AS_OF, "--format", "json", expect=3).stdout)
    assert [(row["level"], row["p0"]) for row in rows] == [(None, None)] * 3
    shown = cli("warn", "dead.csv", *AS_OF, expect=3).stdout
    assert "UNKNOWN" in shown
    assert "Normal" not in shown


def test_an_unreadable_file_does_not_stop_the_others(cli, tmp_path):
    (tmp_path / "broken.csv").write_text("<html>Bad gateway</html>")
    rows = json.loads(
        cli("warn", "town.csv", "broken.csv", *AS_OF, "--format", "json", expect=3).stdout
    )
    assert {(row["site"], row["level"] is None) for row in rows} == {
        ("town", False),
        ("broken", True),
    }


def test_train_then_load(cli):
    cli("train", "town.csv", "-o", "model", "--until", "2023-07-20")
    asked = ("warn", "town.csv", *AS_OF, "--format", "csv")
    assert cli(*asked, "--load", "model").stdout == cli(*asked).stdout
    assert "serves no other" in cli(*asked, "--load", "model", "--scheme", "cma", expect=2).stderr


def test_backtest_shows_both_baselines_and_the_reference_years(cli, tmp_path):
    shown = cli("backtest", "town.csv", "--from", "2022-01-01", "--predictions", "p.csv").stdout
    assert all(word in shown for word in ("climatology", "persistence", "2016-01-01 to 2021-12-31"))
    assert pl.read_csv(tmp_path / "p.csv")["as_of"].min() == "2021-12-31"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["warn", "absent.csv"], "absent.csv: no such file"),
        (["warn", "town.csv", "--as-of", "July"], "2024-07-31"),
        (["warn", "town.csv", "--as-of", "1990-01-01"], "starts after"),
        (["warn", "town.csv", "--scheme", "hot"], "local, nws, cma, ehf"),
        (["warn", "town.csv", "--load", "town.csv"], "not a Heatward model"),
        (["warn", "town.csv", "--daily", "town.csv"], "already an input"),
        (["train", "town.csv", "-o", "absent/model"], "folder that exists"),
        (["backtest", "town.csv", "--from", "2025-01-01"], "earlier --from"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, arguments, cause):
    done = cli(*arguments, expect=2)
    assert cause in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_names_stay_text(cli, town, tmp_path):
    town.with_columns(site=pl.lit("=1+1[/bold]\x1b[2J")).write_csv(tmp_path / "odd.csv")
    assert "=1+1[/bold] [2J" in cli("warn", "odd.csv", *AS_OF).stdout
    assert "\n'=1+1" in cli("warn", "odd.csv", *AS_OF, "--format", "csv").stdout


def test_the_language_follows_the_locale(cli):
    assert "正式预警为准" in cli("warn", "town.csv", *AS_OF, LC_ALL="zh_CN.UTF-8").stdout
    assert (
        "Official" in cli("warn", "town.csv", *AS_OF, "--lang", "en", LC_ALL="zh_CN.UTF-8").stdout
    )


def test_both_languages_have_the_same_texts_and_fields():
    def fields(entry):
        if isinstance(entry, dict):
            return {key: fields(value) for key, value in entry.items()}
        return {part[1] for part in string.Formatter().parse("".join(entry))} - {None}

    folder = Path(heatward.__file__).with_name("texts")
    english, chinese = (
        tomllib.loads((folder / f"{n}.toml").read_text("utf-8")) for n in ("en", "zh")
    )
    assert fields(english) == fields(chinese)


def test_a_missing_extra_gives_the_install_line():
    code = "import sys, heatward; sys.modules['xgboost'] = None; heatward.Forecaster('xgboost')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[xgboost]"' in done.stderr


def test_help_loads_no_heavy_library():
    code = "import sys, heatward.cli.app; print({'numpy', 'polars'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
