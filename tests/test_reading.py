import datetime as dt
import gzip

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import heatward
from heatward import HeatwardError
from heatward.tables import archives
from heatward.tables.numbers import to_numbers

DAYS = [dt.date(2021, 6, 20) + dt.timedelta(n) for n in range(45)]
TMAX = [30.5 + n % 7 for n in range(45)]


def table(header="date,tmax,tmin", date="%Y-%m-%d", separator=",", number=str):
    rows = [[d.strftime(date), number(t), number(t - 10)] for d, t in zip(DAYS, TMAX, strict=True)]
    return "\n".join([header.replace(",", separator), *map(separator.join, rows)]) + "\n"


def fahrenheit(celsius):
    return f"{celsius * 1.8 + 32:.1f}"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "town.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return heatward.read(path, **options)

    return read


SAVED_AS = {
    "clean": table(),
    "gzip": gzip.compress(table().encode()),
    "windows": table().replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": table().replace("\n", "\r"),
    "utf-16 tabs": table(separator="\t").encode("utf-16"),
    "decimal commas": table(separator=";", number=lambda t: str(t).replace(".", ",")),
    "quoted decimal commas": table(number=lambda t: f'"{t}"'.replace(".", ",")),
    "aligned": table(separator="   "),
    "padded": table(separator=" , "),
    "titles": table("Date,Max Temp (°C),T_MIN"),
    "title rows": "Daily weather, Town\n\nExported 2021\n" + table(),
    "empty rows": table().replace("\n", "\n\n,,\n"),
    "footer": table() + "Average,33.4,23.4\nSource: Town council 2021\n",
    "repeated": table() + table(),
    "fahrenheit": table("date,tmax (°F),tmin (°F)", number=fahrenheit),
    "fahrenheit, cp1252": table("date,tmax (°F),tmin (°F)", number=fahrenheit).encode("cp1252"),
    "fahrenheit named once": table("date,tmax_f,tmin", number=fahrenheit),
    "unit row": table("date,tmax,tmin\n,°F,°F", number=fahrenheit),
    "units in cells": table(number=lambda t: f"{fahrenheit(t)} °F"),
    "kelvin": table("date,tmax [K],tmin [K]", number=lambda t: f"{t + 273.15:.2f}"),
    "date in parts": table("year,month,day,tmax,tmin", "%Y,%m,%d"),
    **{
        spelling: table(date=spelling)
        for spelling in [
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%Y%m%d", "%Y/%m/%d", "%d-%b-%y"),
            *('"%A, %B %d, %Y"', "%d %b %Y", "%Y年%m月%d日", "%Y-%m-%dT00:00:00+08:00"),
        ]
    },
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_values(read, form):
    weather = read(SAVED_AS[form])
    assert weather["site"].unique().to_list() == ["town"]
    assert weather["date"].to_list() == DAYS
    assert weather["tmax"].to_list() == TMAX
    assert weather["tmin"].to_list() == [t - 10 for t in TMAX]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("date,tmax\n", "no rows"),
        ("when,heat\n2020-01-01,3\n", "date and a tmax"),
        ("date,tmax\n01/02/2020,30\n02/02/2020,31\n", "--date-order"),
        ("date,tmax\n2020-02-28,30\n2020-02-30,31\n", "line 3: '2020-02-30'"),
        ("date,tmax\n2020-02-28,30\n,31\n", "line 3 has a temperature"),
        ("date,tmax\n2020-07-01,30\n2020-07-01,31\n", "two values of tmax for 2020-07-01"),
        ("date,tmax\n2020-07-01,30,5\n", "line 2 has more cells"),
        ("date,tmax\n2020-07-01,hot\n", "line 2: 'hot'"),
        ("date,tmax,TMAX\n2020-07-01,30,31\n", "both mean tmax"),
        ("date,tmax\n2020-07-01,30 C\n2020-07-02,90 F\n", "mixes units"),
        (table(number=fahrenheit), "--units F"),
        (table(number=lambda t: str(10 * t)), "--units tenths"),
        (table("date,tmin,tmax"), "order of the columns"),
        (gzip.compress(table().encode())[:-30], "cannot be read"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(HeatwardError, match=f"town.csv.*{cause}"):
        read(content)


@pytest.mark.parametrize(("name", "encoding"), [("Saë Göfâ", "utf-8"), ("München", "cp1252")])
def test_site_names_survive_their_encoding(read, name, encoding):
    content = f"site,date,tmax\n{name},2020-07-01,30\n{name} ,2020-07-02,31\n"
    assert read(content.encode(encoding))["site"].to_list() == [name] * 2


def test_options_settle_what_the_file_does_not(read):
    assert read(table(number=fahrenheit), units="F")["tmax"].to_list() == TMAX
    assert read("date,tmax\n01/02/2020,30\n", date_order="dmy")["date"][0] == dt.date(2020, 2, 1)
    gbk = "site,date,tmax\n武汉,2020-07-01,30\n".encode("gbk")
    assert read(gbk, encoding="gbk")["site"][0] == "武汉"
    with pytest.raises(HeatwardError, match="another unit"):
        read(table("date,tmax (C),tmin"), units="F")


def test_celsius_read_as_fahrenheit_is_refused_not_taken_for_cold(town):
    with pytest.raises(HeatwardError, match="probably in °C"):
        heatward.read(town, units="F")


def test_codes_and_impossible_values_are_blanked_and_counted(read, caplog):
    rows = ["-99.9,50", "9999.9,150", "NA,0", "160,60", "95,60"]
    weather = read(
        "date,tmax F,rh\n" + "".join(f"2020-07-0{n},{r}\n" for n, r in enumerate(rows, 1))
    )
    assert weather["tmax"].to_list() == [None, None, None, None, 35]
    assert weather["rh"].to_list() == [50, None, None, 60, 60]
    assert "2 missing-value codes in tmax" in caplog.text
    assert "1 impossible tmax values blanked; 2 impossible rh" in caplog.text


def test_a_row_cut_off_by_a_broken_download_is_not_a_cold_day(read):
    assert read(table() + "2021-08-04,3")["date"].max() == DAYS[-1]


def test_an_unfinished_day_is_dropped(read):
    today = dt.date.today()
    assert read(f"date,tmax\n{today - dt.timedelta(1)},35\n{today},12\n")["tmax"].to_list() == [35]


def test_a_bad_site_keeps_its_reason_through_the_table(read):
    weather = read("site,date,tmax\na,2020-07-01,30\nb,2020-07-01,30\nb,2020-07-01,35\n")
    assert "two values" in heatward.read(weather).filter(site="b")["problem"].item()


def test_frames_read_like_files(town, tmp_path):
    town.write_csv(tmp_path / "town.csv")
    dated = pd.read_csv(tmp_path / "town.csv", parse_dates=["date"])
    narrow = town.cast({pl.Float64: pl.Float32})
    for source in (
        tmp_path / "town.csv",
        pd.read_csv(tmp_path / "town.csv"),
        dated,
        dated.set_index("date"),
        town.reverse(),
        narrow,
    ):
        assert_frame_equal(heatward.read(source), town, check_exact=True)


def test_an_archive_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    with pytest.raises(HeatwardError, match="Split it"):
        read(gzip.compress(b"0" * 1_000_000))


@given(st.integers(-99_999, 99_999))
def test_numbers_read_the_same_in_each_locale(tenths):
    english = f"{tenths / 10:,.1f}"
    german = english.translate(str.maketrans(",.", ".,"))
    spellings = pl.Series([english, german, german.replace(".", " ").replace("-", "−")])
    assert to_numbers(spellings).to_list() == [tenths / 10] * 3


@given(
    st.lists(st.tuples(st.integers(0, 400), st.sampled_from(list(',;"\n\r\0-9e/ é'))), max_size=6)
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, edits):
    content = list(table())
    for position, character in edits:
        content[position] = character
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes("".join(content).encode())
    try:
        outcome = heatward.read(path)["tmax"].max() <= 60
    except HeatwardError as error:
        outcome = "damaged.csv" in str(error)
    assert outcome


def test_a_desert_record_in_celsius_read_as_fahrenheit_is_refused(read, town):
    desert = town.select("date", tmax=pl.col("tmax") - pl.col("tmax").max() + 50)
    with pytest.raises(HeatwardError, match="probably in °C"):
        read(desert.write_csv(), units="F")


def test_a_file_cut_inside_its_last_number_loses_that_day(read):
    whole = "date,tmax\n" + "\n".join(f"2024-07-{n:02},{12 + n}.5" for n in range(1, 20))
    assert read(whole)["tmax"][-1] == 31.5
    assert read(whole[:-3])["tmax"][-1] == 30.5
