"""The daily update of many simulated sites, alone and under 32 readers. Needs `wrk`."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from receivers import free_port, is_listening, wait_until
from serving import Command, write_settings
from sites import HEATWARD, simulated_sites

from heatward.weather.days import yesterday

BARE = """
from fastapi import FastAPI
app = FastAPI()
@app.get("/")
async def root():
    return {"ok": True}
"""


def metric(service, name):
    return float(re.search(rf"^heatward_{name} (.+)", service.http.get("/metrics").text, re.M)[1])


def read_hard(url, seconds):
    command = ["wrk", "-t1", "-c32", f"-d{seconds}s", "--timeout", "10s", "--latency", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    failures = re.findall(r"(?:Non-2xx|Socket errors).*", report) or "no errors"
    rate = float(re.search(r"Requests/sec:\s+(\S+)", report)[1])
    return (
        rate,
        f"{rate:.0f} a second, 99 % within {re.search(r'99%(.+)', report)[1].strip()}, {failures}",
    )


def seconds_for(*arguments):
    started = time.perf_counter()
    subprocess.run([HEATWARD, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=1000)
    count = parser.parse_args().sites
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, file = simulated_sites(count, 10, yesterday("UTC")), folder / "sites.csv"

        def new_days(left_out):
            last = table["date"].unique().sort()[-1 - left_out]
            table.filter(table["date"] <= last).write_csv(folder / "new")
            (folder / "new").replace(file)

        new_days(2)
        seconds_for("train", file, "-o", folder / "model", "--timezone", "UTC")
        service = Command(write_settings(folder, site=[{"file": "sites.csv", "timezone": "UTC"}]))
        service.start()
        try:
            wait_until(lambda: time.sleep(1) or metric(service, "update_seconds"), 900)
            print(f"first start, with training: {metric(service, 'update_seconds'):.1f} s")
            new_days(1)
            wait_until(lambda: metric(service, "updating"), 60)
            url = f"{service.url}/api/v1/warnings?site=site7"
            ours, words = read_hard(url, 10)
            print(f"during an update: {words}; still updating: {bool(metric(service, 'updating'))}")
            wait_until(lambda: time.sleep(0.5) or not metric(service, "updating"), 900)
            print(f"idle: {read_hard(url, 5)[1]}")
            new_days(0)
            wait_until(lambda: time.sleep(0.5) or metric(service, "updating"), 60)
            wait_until(lambda: time.sleep(0.5) or not metric(service, "updating"), 900)
            update = metric(service, "update_seconds")
            assert len(service.query("SELECT id FROM issues")) == 3 * count
            for page in ("/", "/api/v1/warnings", "/cap/feed.atom", "/site?name=site7"):
                answer = service.http.get(page)
                print(
                    f"{page}: {answer.elapsed.total_seconds():.2f} s, {len(answer.content):,} bytes"
                )
        finally:
            service.kill()
        warn = seconds_for(
            "warn", file, "--load", folder / "model", "--format", "json", "--timezone", "UTC"
        )
        print(f"daily update {update:.1f} s, warn --load {warn:.1f} s: {update / warn:.2f}×")

        (folder / "bare.py").write_text(BARE)
        port = free_port()
        command = [
            sys.executable,
            "-m",
            "uvicorn",
            "bare:app",
            "--port",
            str(port),
            "--log-level",
            "warning",
        ]
        with subprocess.Popen(command, cwd=folder) as bare:
            try:
                wait_until(lambda: is_listening(port))
                rate, words = read_hard(f"http://127.0.0.1:{port}/", 10)
            finally:
                bare.terminate()
        print(f"bare FastAPI, idle: {words}; ours during the update: {ours / rate:.2f}×")


if __name__ == "__main__":
    main()
