import datetime as dt
import io
import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
import stamina
from open_meteo_server import OpenMeteo, temperature

import heatward
from heatward import Forecaster, HeatwardError
from heatward.weather.days import to_date, to_day, yesterday
from heatward.weather.online import history
from heatward.weather.online.settings import Online
from heatward.weather.sources import load_place, place_forecasts

ARCHIVE, FORECAST = "/v1/archive", "/v1/forecast"
LIMIT = (
    429,
    {
        "error": True,
        "reason": "Hourly API request limit exceeded. Please try again in the next hour.",
    },
)


@pytest.fixture
def server(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("HEATWARD_")]:
        monkeypatch.delenv(name)
    with OpenMeteo() as server, stamina.set_testing(True, attempts=10, cap=True):
        monkeypatch.setenv("HEATWARD_OPEN_METEO_URL", server.url)
        monkeypatch.setenv("HEATWARD_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(history, "YEARS", 6)
        yield server
        server.shutdown()


def test_warn_for_a_place_end_to_end_and_again_from_the_cache(cli, server):
    done = cli("warn", "--place", "Wuhan", "--format", "json")
    row = json.loads(done.stdout)[0]
    assert (row["site"], row["as_of"]) == (
        "Wuhan, Hubei, China",
        str(to_date(yesterday("Asia/Shanghai"))),
    )
    assert row["level"] is not None
    assert row["shows_cma"]
    assert all(
        words in row["forecasts"]
        for words in ("Open-Meteo", "age in days: 0", "day 30", "unverified")
    )
    assert all(
        words in row["notes"]
        for words in ("Open-Meteo.com", "non-commercial", "from a weather model")
    )
    assert "Place: Wuhan, Hubei, China (30.58,114.27)" in done.stderr
    assert {query["models"] for query in server.asked(ARCHIVE)} == {"era5_seamless"}
    assert server.weight < 600  # the free limit for one minute
    server.requests.clear()
    assert cli("warn", "--place", "wuhan", "--format", "json").stdout == done.stdout
    assert server.requests == []


def test_two_processes_download_once_and_southern_coordinates_work(cli, server):
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: cli("fetch", "-33.9,151.2").stdout, range(2))
    assert one == other
    assert pl.read_csv(io.StringIO(one)).select("site", "timezone").row(0) == (
        "33.9S 151.2E",
        "Australia/Sydney",
    )
    starts = [query["start_date"] for query in server.asked(ARCHIVE)]
    assert len(starts) == len(set(starts))


def test_days_are_local_and_late_ones_are_corrected_and_marked(server):
    table = heatward.fetch("Wuhan")
    hours = table["date"].to_physical().to_numpy()[:, None] * 24 - 8 + np.arange(24)
    assert table["tmax"].to_numpy() == pytest.approx(
        temperature(hours, 114.27).max(axis=1), abs=0.11
    )
    assert 4 <= table["filled"].sum() <= 6
    assert table["filled"].is_sorted()


def test_an_ambiguous_name_lists_the_others_and_can_be_narrowed(server, caplog):
    assert heatward.fetch("Paris")["country"][0] == "FR"
    assert "Other matches: Paris, Texas, United States (33.66,-95.56)" in caplog.text
    assert (
        heatward.fetch("Paris, Texas")["lat"][0] == heatward.fetch("paris, us")["lat"][0] == 33.66
    )
    for wrong, cause in [
        ("Nowhere", "No place matches"),
        ("Paris, Peru", "there are: Paris"),
        ("114,30", "latitude first"),
    ]:
        with pytest.raises(HeatwardError, match=cause):
            heatward.fetch(wrong)


def test_a_null_day_stays_a_gap_and_a_revision_is_stored(server):
    last = yesterday("Asia/Shanghai")

    def serve(value):
        def edit(path, hours, heat):
            heat[(hours + 8) // 24 == last - 400] = np.nan
            heat[(hours + 8) // 24 == last] += value * (path == FORECAST)

        server.edit = edit
        return heatward.fetch("Wuhan")

    before = serve(np.nan)
    assert before.filter(pl.col("tmax").is_null())["date"].to_list() == [
        to_date(last - 400),
        to_date(last),
    ]
    server.requests.clear()
    expected = temperature(last * 24 - 8 + np.arange(24), 114.27).max() + 7
    assert serve(7)["tmax"][-1] == pytest.approx(expected, abs=0.11)
    assert [to_day(query["start_date"]) for query in server.asked(ARCHIVE)] == [
        last - history.REVISED_DAYS
    ]


@pytest.mark.parametrize(
    "answer",
    [
        (200, "Unexpected error while streaming data: timeoutReached"),
        (504, "<html>"),
        (503, {"error": True, "reason": "Overloaded"}),
    ],
)
def test_a_failing_service_is_retried_a_few_times_and_nothing_is_cached(server, tmp_path, answer):
    server.fault = lambda path, _: answer if path == ARCHIVE else None
    with pytest.raises(HeatwardError, match="failed 3 times"):
        heatward.fetch("Wuhan")
    assert len(server.asked(ARCHIVE)) == 3
    assert not list(tmp_path.glob("cache/archive*.safetensors"))
    server.fault = lambda *_: answer if len(server.requests) % 2 else None
    assert heatward.fetch("Wuhan")["tmax"].null_count() == 0


def test_a_download_stopped_by_the_limit_resumes(server):
    server.fault = lambda *_: LIMIT if len(server.asked(ARCHIVE)) == 3 else None
    with pytest.raises(HeatwardError, match="later to resume"):
        heatward.fetch("Wuhan")
    refused = server.asked(ARCHIVE)[2]
    server.requests, server.fault = [], lambda *_: None
    assert heatward.fetch("Wuhan")["tmax"].null_count() == 0
    assert server.asked(ARCHIVE)[0] == refused


def test_without_the_network_old_data_are_unknown(server, monkeypatch, caplog):
    server.fault = lambda path, _: LIMIT if path == FORECAST else None
    heatward.fetch("Wuhan")
    server.shutdown()
    server.server_close()
    weather = heatward.fetch("Wuhan")
    assert "cannot be reached" in caplog.text
    assert Forecaster().fit(weather).warn(weather)["level"].to_list() == [None] * 3
    with pytest.raises(HeatwardError, match="Check the network"):
        heatward.fetch("Paris")


def test_a_replay_extends_the_cache_backwards(server):
    heatward.fetch("Wuhan")
    earlier = history.fetch_weather("Wuhan", yesterday() - 800).to_frame()
    assert earlier["date"][0] < dt.date.today() - dt.timedelta(6 * 365 + 799)
    assert earlier["tmax"].null_count() == 0


def test_a_damaged_cache_is_downloaded_again(server, tmp_path):
    whole = heatward.fetch("Wuhan")
    for path in tmp_path.glob("cache/*.safetensors"):
        path.write_bytes(path.read_bytes()[:-5])
    assert heatward.fetch("Wuhan").equals(whole)


def test_the_key_is_sent_but_never_shown(server, monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("HEATWARD_OPEN_METEO_KEY", "s3cret")
    caplog.set_level(logging.DEBUG)
    heatward.fetch("Wuhan")
    server.fault = lambda *_: (
        400,
        {"error": True, "reason": "The supplied API key s3cret is invalid"},
    )
    with pytest.raises(HeatwardError, match="key hidden is invalid"):
        heatward.fetch("Paris")
    assert {query["apikey"] for _, query in server.requests} == {"s3cret"}
    assert "apikey=hidden" in caplog.text
    assert "s3cret" not in caplog.text + repr(Online.from_environment())
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.glob("cache/*"))
    monkeypatch.delenv("HEATWARD_OPEN_METEO_URL")
    assert (
        Online.from_environment().url("archive")
        == "https://customer-archive-api.open-meteo.com/v1/archive"
    )


def test_a_place_can_be_the_reference(server):
    logger = (
        heatward.fetch("Wuhan")
        .tail(200)
        .select("date", "tmin", "dewpoint", tmax=pl.col("tmax") + 1)
    )
    rows = Forecaster().fit(logger, reference="Wuhan").warn(logger)
    assert "borrowed from Wuhan" in rows["notes"][0]


@pytest.mark.skipif(
    not os.environ.get("HEATWARD_TEST_LIVE"),
    reason="set HEATWARD_TEST_LIVE=1 to call the real Open-Meteo",
)
def test_the_real_service(monkeypatch, tmp_path):
    monkeypatch.setenv("HEATWARD_CACHE", str(tmp_path))
    weather = heatward.fetch("Wuhan")
    assert weather["tmax"].null_count() < 10
    assert 36 < weather["tmax"].max() < 44
    runs = place_forecasts(load_place("Wuhan"))
    rows = Forecaster().fit(weather).warn(weather, forecasts=runs)
    assert rows["level"].null_count() == 0
    assert "up to day 30" in rows["forecasts"][0]


def test_runs_are_kept_and_start_from_the_archive_of_earlier_ones(server, monkeypatch):
    weather, today = load_place("Wuhan"), yesterday("Asia/Shanghai") + 1
    with monkeypatch.context() as day_before:
        day_before.setattr("heatward.weather.online.forecasts.yesterday", lambda _: today - 2)
        place_forecasts(weather)
    server.requests.clear()
    (runs,) = place_forecasts(weather).values()
    assert len(server.requests) == 2
    assert runs.issued[0] < today - 90
    assert np.isfinite(runs.values["spread"][-2:, 2:30]).all()
    days = Forecaster().fit(weather).outlook(weather, forecasts={next(iter(weather.records)): runs})
    truth = temperature((today + np.arange(6))[:, None] * 24 - 8 + np.arange(24), 114.27).max(
        axis=1
    )
    assert (
        np.abs(days["tmax_mean"][:6].to_numpy() - truth).mean() < 0.6
    )  # the runs are 1.5 °C too warm


def test_without_forecasts_the_warning_says_it_is_from_history(cli, server):
    server.fault = lambda _, query: LIMIT if query.get("past_days") in ("1", "92") else None
    row = json.loads(cli("warn", "--place", "Wuhan", "--format", "json").stdout)[0]
    assert row["level"] is not None
    assert "history alone" in row["forecasts"]
