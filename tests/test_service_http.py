import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from serving import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}
PAGES = ["/", "/site?name=town", "/api/v1/warnings", "/cap/feed.atom", "/metrics", "/healthz"]
ROW = {"site": "town", "date": "2023-07-20", "tmax": 41.5}


def test_writing_always_needs_the_token(serve, town_site):
    running = serve(site=[town_site], public=True, read_token="only-for-reading-pages")
    for options in (
        {},
        {"headers": {"Authorization": "Bearer only-for-reading-pages"}},
        {"headers": {"Authorization": "Bearer "[:-1]}},
        {"auth": ("anyone", TOKEN)},
    ):
        assert running.http.post("/api/v1/observations", json=[ROW], **options).status_code == 401
    assert running.query("SELECT count(*) FROM observations") == [(0,)]


@pytest.mark.parametrize(
    "outside", [{"Host": "heat.example.org"}, {"X-Forwarded-For": "192.0.2.1"}]
)
def test_reading_from_elsewhere_needs_a_token_unless_public(serve, town_site, outside):
    http = serve(site=[town_site], read_token="only-for-reading-pages").http
    for page in PAGES:
        assert http.get(page).status_code == 200
        assert http.get(page, headers=outside).status_code == 401
        assert http.get(page, headers=outside, auth=("x", "wrong")).status_code == 401
        assert http.get(page, headers=outside | BEARER).status_code == 200
        assert http.get(page, headers=outside, auth=("x", "only-for-reading-pages")).is_success
    assert serve(site=[town_site], public=True).http.get("/", headers=outside).status_code == 200


def test_size_and_rate_are_limited(serve, town_site):
    running = serve(site=[town_site], requests_per_minute=4)
    for body in (b" " * (8 * 2**20 + 1), iter([b" " * 2**20] * 9)):
        answer = running.http.post("/api/v1/readings", content=body, headers=BEARER)
        assert answer.status_code == 413
    assert "64 MiB" in running.post("observations", gzip.compress(bytes(2**27)), 422)["detail"]
    answers = [running.post("readings", [], None) for _ in range(10)]
    refused = next(answer for answer in answers if answer.status_code == 429)
    assert 0 < int(refused.headers["Retry-After"]) <= 60


@pytest.mark.parametrize(
    "body",
    [
        [ROW],
        "Readings\r\n\r\nSite;Date;Tmax (°C)\r\ntown;20.07.2023;41,5\r\n",
        gzip.compress(b"station,date,tmax (F)\ntown,2023-07-20,106.7\n", mtime=0),
    ],
)
def test_observations_are_read_as_files_are(serve, town_site, body):
    running = serve(site=[town_site])
    assert running.post("observations", body) == {"stored": 1, "dropped": []}
    running.settle()
    assert "was 41.5 °C on 20 Jul" in running.get("/api/v1/warnings")[0]["reason"]
    assert len(running.get("/api/v1/history", site="town")) == 6


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("observations", [ROW, ROW | {"site": "village"}], "'village' is not watched"),
        ("observations", [{"date": "2023-07-20", "tmax": 30}], "name no site"),
        ("observations", [ROW | {"tmax": 106}], "no usable tmax"),
        ("observations", [ROW, ROW | {"tmax": 20}], "two values"),
        ("observations", gzip.compress(b"CDF\x01", mtime=0), "NetCDF cannot"),
        ("observations", "[{", "Invalid JSON"),
        ("forecasts", [ROW], "no issued column"),
        ("forecasts", [ROW | {"issued": "2023-07-25", "date": "2023-07-26"}], "issued by today"),
        ("forecasts", [ROW | {"issued": "2023-07-20", "site": s} for s in ("town", "x")], "for x"),
    ],
)
def test_a_bad_post_names_its_cause_and_stores_nothing(serve, town_site, kind, body, cause):
    running = serve(site=[town_site])
    assert cause in running.post(kind, body, 422)["detail"]
    assert running.query("SELECT site FROM observations UNION SELECT site FROM forecast_runs") == []


def test_metrics_parse(serve, town_site):
    families = text_string_to_metric_families(serve(site=[town_site]).http.get("/metrics").text)
    values = {family.name: family.samples[0].value for family in families}
    assert values.items() >= {"heatward_healthy": 1, "heatward_sites_unknown": 0}.items()


def test_schemathesis_finds_no_server_error(serve, town_site, tmp_path):
    running = serve(site=[town_site | {"sensors": ["roof"]}])
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-path-regex = "history|scores"\nparameters = { site = "town" }'
    )
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("st"), "run", f"{running.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--seed", "1", "--max-examples", "40"),
            "--checks",
            "not_a_server_error,status_code_conformance,content_type_conformance,"
            "response_schema_conformance",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
