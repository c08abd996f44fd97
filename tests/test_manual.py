"""The manual's examples run on simulated files, its links hold, and its reference is current."""

import datetime as dt
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from grids import write_grid
from health_counts import health_counts
from resaving import zipped

from heatward.risk.scheme_files import find_scheme
from heatward.service.settings import load_settings
from heatward.weather.days import to_date, yesterday

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Other tests run these, which install, never end, or need a server or a file that we do not have.
ELSEWHERE = re.compile(
    r"^(make|pip|source|curl|mosquitto_pub) |--place"
    r"|^heatward (serve|fetch|experiment|service (check|test))"
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


@pytest.fixture
def files(simulated, tmp_path):
    last = yesterday()
    station = simulated("station", to_date(last), 12)
    (tmp_path / "stations").mkdir()
    for name in ("station.csv", "airport.csv", "stations/one.csv"):
        station.write_csv(tmp_path / name)
    station.tail(200).with_columns(site=pl.lit("logger")).write_csv(tmp_path / "logger.csv")
    days = station.filter(pl.col("date") > dt.date(2024, 5, 1)).select("site", "date", "tmax")
    pl.concat(
        days.with_columns(issued=pl.col("date") - dt.timedelta(lead)) for lead in range(3)
    ).write_csv(tmp_path / "runs.csv")
    (tmp_path / "download.zip").write_bytes(zipped(station=station.write_csv()))
    health_counts(daily=300).write_csv(tmp_path / "deaths.csv")
    write_grid(tmp_path / "era5.nc", 2, 2, 6, yesterday("Etc/GMT-8"))
    node = np.arange(1500) % 3
    pl.DataFrame(
        {"temperature": node + np.random.default_rng(0).normal(20, 0.3, 1500), "node": node}
    ).write_csv(tmp_path / "sensors.csv")
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_the_examples_run(page, files):
    lines = [
        line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()
    ]
    commands = [line for line in lines if not ELSEWHERE.search(line)]
    for number, code in enumerate(blocks(page, "python")):
        (files / f"example{number}.py").write_text(code, "utf-8")
        commands.append(f"python example{number}.py")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in commands:
        done = subprocess.run(
            command,
            shell=True,
            cwd=files,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"


def test_the_toml_examples_load(tmp_path, monkeypatch):
    monkeypatch.setenv("HEATWARD_TOKEN", "long enough to be a token")
    (file := tmp_path / "example.toml").write_text(
        *blocks(ROOT / "docs" / "service.md", "toml"), "utf-8"
    )
    assert len(load_settings(file).site) == 3
    file.write_text(*blocks(ROOT / "docs" / "warnings.md", "toml"), "utf-8")
    assert find_scheme(file).thresholds == (33, 36, 39)


def test_the_example_reading_is_taken(serve):
    (example,) = (block for block in blocks(ROOT / "docs" / "service.md", "sh") if "curl" in block)
    site = {"name": "Care home", "sensors": ["roof"], "timezone": "UTC"}
    running = serve("2026-08-01T12:00Z", site=[site])
    assert (
        running.post("readings", json.loads(re.search(r"--json '(.*)'", example)[1]))["stored"] == 1
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ]


def test_the_reference_is_current():
    made = runpy.run_path(ROOT / "docs" / "make_reference.py")["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == made + "\n", "run make reference"
