import datetime as dt

import polars as pl
import pytest
from helpers import PREDICTION

import heatward
from heatward.service import assessment


def test_the_service_says_what_warn_says(serve, town_site, tmp_path):
    running = serve(site=[town_site])
    weather = tmp_path / "town.csv"
    forecaster = heatward.Forecaster(scheme=tmp_path / "plan.toml").fit(weather, "2023-07-20")
    for lang in ("en", "zh"):
        expected = forecaster.warn(weather, "2023-07-20", lang=lang)
        expected = expected.with_columns(pl.col(pl.Date).cast(pl.String)).to_dicts()
        served = running.get("/api/v1/warnings", lang=lang)
        assert list(served[0])[: len(PREDICTION)] == PREDICTION
        assert [{name: row[name] for name in expected[0]} for row in served] == expected
    assert running.get("/healthz") == {"status": "ok", "problems": [], "unknown": [], "sites": 1}


def test_each_site_is_updated_in_its_own_morning(serve, town_site):
    sites = [town_site, town_site | {"name": "east", "timezone": "Asia/Shanghai"}]
    running = serve(site=sites)

    def days():
        return [row["as_of"][-2:] for row in running.get("/api/v1/warnings")[::3]]

    for now, expected in [
        ("2023-07-21T21:59Z", ["20", "20"]),
        ("2023-07-21T22:00Z", ["20", "21"]),
        ("2023-07-22T05:59Z", ["20", "21"]),
        ("2023-07-22T06:00Z", ["21", "21"]),
    ]:
        running.settle(now)
        assert days() == expected


def test_a_warning_that_outlives_its_day_is_unknown(serve, town_site, monkeypatch):
    running = serve(site=[town_site])
    assert running.levels("town")[0] == 0
    monkeypatch.setattr(running.service.updater, "run_round", lambda _: 0)
    running.settle("2023-07-22T08:00Z")
    rows = running.get("/api/v1/warnings")
    assert [(row["level"], row["p0"], row["as_of"]) for row in rows] == [
        (None, None, "2023-07-21")
    ] * 3
    assert "expired" in rows[0]["reason"]
    assert running.get("/healthz")["unknown"] == ["town"]
    assert 'horizon="short",simulated="true",site="town"} NaN' in running.http.get("/metrics").text
    assert "Normal</span>\n<small>" not in running.http.get("/").text


def test_a_restart_repeats_nothing_and_catches_up(serve, town_site, town, tmp_path):
    serve(site=[town_site])
    running = serve(site=[town_site])
    assert running.query("SELECT count(*) FROM issues") == [(1,)]
    town.write_csv(tmp_path / "later.csv")
    running = serve("2023-08-25T03:00Z", site=[town_site | {"file": "later.csv"}], retrain_days=30)
    history = running.get("/api/v1/history", site="town")
    assert [(row["as_of"], row["trained_to"]) for row in history[::3]] == [
        ("2023-08-24", "2023-08-24"),
        ("2023-07-20", "2023-07-20"),
    ]
    days = town.filter(pl.col("date") > dt.date(2023, 7, 20))["tmax"]
    peaks = [days[:3].max(), days[3:7].max(), days[7:30].max()]
    observed = [sum(peak >= start for start in (37, 40, 43)) for peak in peaks]
    assert [row["outcome"] for row in history] == [None] * 3 + observed
    assert [own["days"] for own in running.get("/api/v1/scores", site="town")["horizons"]] == [
        1
    ] * 3


def test_one_failing_site_stops_no_other(serve, town_site, tmp_path, monkeypatch):
    (tmp_path / "broken.csv").write_text("nothing here")
    merged = assessment._merged
    monkeypatch.setattr(
        assessment,
        "_merged",
        lambda layers, day: 1 / 0 if layers[1] and layers[1].site == "bug" else merged(layers, day),
    )
    sites = [{"file": "broken.csv"}, town_site | {"name": "bug"}, {"name": "silent"}, town_site]
    running = serve(site=sites)
    rows = running.get("/api/v1/warnings")[::3]
    reasons = {row["site"]: row["reason"] for row in rows if row["level"] is None}
    assert running.levels("town")[0] == 0
    assert "ZeroDivisionError" in reasons.pop("bug")
    assert "No observations" in reasons.pop("silent")
    assert "broken.csv: is in no known format" in reasons.popitem()[1]
    assert str(tmp_path) not in running.http.get("/").text
    assert running.get("/healthz")["status"] == "degraded"


def test_a_site_that_leaves_its_file_turns_unknown(serve, town, tmp_path):
    both = pl.concat([town, town.with_columns(site=pl.lit("village"))])
    (file := tmp_path / "all.csv").write_text("")
    entry = {"file": "all.csv", "timezone": "UTC"}
    running = serve(site=[entry])
    both.write_csv(file)
    running.settle()
    assert [site["name"] for site in running.get("/api/v1/sites")] == ["town", "village"]
    file.write_text("half written")
    running.settle()
    assert None not in running.levels("village")
    town.write_csv(file)
    running = serve("2023-07-22T07:00Z", site=[entry])
    assert running.get("/healthz")["unknown"] == ["village"]
    assert (
        serve("2023-07-22T07:00Z", site=[entry | {"skip": ["village"]}]).get("/healthz")["sites"]
        == 1
    )


def test_a_name_used_twice_is_shown(serve, town_site):
    running = serve(site=[town_site, {"file": "town.csv"}])
    assert "Another entry has a site named town" in running.get("/healthz")["problems"][0]


@pytest.mark.parametrize("posted", [True, False])
def test_forecasts_are_used_and_kept(serve, town_site, tmp_path, posted):
    run = "issued,date,tmax\n" + "".join(f"2023-07-21,2023-07-{day},48\n" for day in range(21, 29))
    if posted:
        running = serve(site=[town_site])
        assert running.post("forecasts", run, site="town")["stored"] == 1
    else:
        (tmp_path / "run.csv").write_text(run)
        running = serve(site=[town_site | {"forecasts": "run.csv"}])
        (tmp_path / "run.csv").unlink()
    running.settle()
    row = running.get("/api/v1/warnings")[0]
    assert row["level"] > 0
    assert row["forecast_issued"] == "2023-07-21"
