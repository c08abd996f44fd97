"""Kill the service at random while it ingests and alerts; then take away what it depends on.

The sites are simulated. Needs Mosquitto; `--small-disk FOLDER` also fills that file system.
"""

import argparse
import datetime as dt
import itertools
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path

import httpx2

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from receivers import Mosquitto, Webhook, free_port, wait_until
from serving import Command, write_settings

from heatward.weather.days import to_date, yesterday
from heatward.weather.simulate import SimulatedClimate, simulate

SITES = 400
HOME = {"name": "home", "sensors": ["http", "mqtt"], "timezone": "UTC", "scheme": "cma"}
START = int(time.time()) - 50 * 86_400


class Traffic:
    """Keeps what was acknowledged: by the service over HTTP, by the broker over MQTT."""

    def __init__(self, service, broker):
        self.service, self.broker = service, broker
        self.times, self.cold = itertools.count(START), [f"site{n}" for n in range(SITES)]
        self.readings, self.hot = set(), set()

    def _batch(self, node):
        return [
            {"site": "home", "node": node, "time": next(self.times), "temp": 20} for _ in range(5)
        ]

    def _posted(self, kind, body):
        try:
            return self.service.post(kind, body, None).status_code == 200
        except httpx2.TransportError:
            return False

    def http(self):
        if posted := self._posted("readings", batch := self._batch("http")):
            self.readings |= {reading["time"] for reading in batch}
        return posted

    def mqtt(self):
        self.broker.publish("heatward/home/mqtt", *(batch := self._batch("mqtt")))
        self.readings |= {reading["time"] for reading in batch}

    def heat(self):
        if self.cold and self._posted("observations", days(self.cold[-1], [45, 46, 47])):
            self.hot.add(self.cold.pop())


def days(site, highs):
    return [
        {
            "site": site,
            "date": str(to_date(yesterday("UTC") - back)),
            "tmax": high,
            "simulated": True,
        }
        for back, high in enumerate(reversed(highs))
    ]


def repeat(action, pause, stop):
    while not stop.wait(pause):
        action()


def kill_often(service, traffic, kills, chance, watch):
    for _ in range(kills):
        # With every site, a short life would end before the first update reached these.
        watch(
            f"site{n}"
            for n in range(max(len(traffic.cold) - 6, 0), min(len(traffic.cold) + 6, SITES))
        )
        service.start()
        stop = threading.Event()
        work = [(traffic.http, 0.005), (traffic.mqtt, 0.05), (traffic.heat, 0.3)]
        threads = [threading.Thread(target=repeat, args=[*own, stop]) for own in work]
        for thread in threads:
            thread.start()
        time.sleep(chance.uniform(0.05, 1.5))
        service.kill()
        stop.set()
        for thread in threads:
            thread.join()
        assert service.query("PRAGMA quick_check") == [("ok",)]


def report(title, service, traffic, hook):
    def lost():
        stored = {moment for (moment,) in service.query("SELECT time FROM readings")}
        warned = {message["title"].split()[1][:-1] for message in hook.received}
        return len(traffic.readings - stored), len(traffic.hot - warned)

    deadline = time.monotonic() + 180
    while (any(lost()) or service.pending()) and time.monotonic() < deadline:
        time.sleep(0.5)
    ids = defaultdict(set)
    for message in hook.received:
        ids[message["title"]].add(message["id"])
    print(
        f"{title}: {lost()[0]} of {len(traffic.readings)} acknowledged readings lost; {lost()[1]} "
        "of "
        f"{len(traffic.hot)} alerts lost; {len(hook.received) - len(ids)} repeats, "
        f"{sum(len(own) - 1 for own in ids.values())} with another id; "
        f"integrity {service.query('PRAGMA integrity_check')[0][0]}; health {health(service)}"
    )


def health(service):
    answer = service.http.get("/healthz")
    return answer.status_code, [p for p in answer.json()["problems"] if not p.startswith("home")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--small-disk", type=Path)
    options, chance, hook = parser.parse_args(), random.Random(0), Webhook()
    hook.delay = 0.1  # so that some kills fall between sending and marking
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        broker = Mosquitto(folder)
        database = (options.small_disk or folder) / f"{dt.datetime.now():%H%M%S}.db"
        everything, port = [f"site{n}" for n in range(SITES)], free_port()

        def watch(names):
            return write_settings(
                folder,
                port=port,
                database=str(database),
                site=[
                    HOME,
                    *({"name": name, "timezone": "UTC", "scheme": "cma"} for name in names),
                ],
                recipient=[{"name": "hook", "url": hook.url}],
                mqtt={"port": broker.port},
            )

        service = Command(watch(everything)).start()
        try:
            traffic = Traffic(service, broker)
            mild = simulate("", yesterday("UTC"), 2, SimulatedClimate(29, 29))["tmax"].tolist()
            mild[-20:] = [25 + day % 3 for day in range(20)]
            for site in traffic.cold:
                service.post("observations", days(site, mild))
            wait_until(lambda: service.get("/healthz")["unknown"] == ["home"], 120)
            assert not hook.received
            service.kill()
            kill_often(service, traffic, options.kills, chance, watch)
            print(f"{len(hook.received)} messages arrived between the kills")
            watch(everything)
            service.start()
            report(f"{options.kills} kills", service, traffic, hook)

            hook.down = True
            broker.stop()
            traffic.heat()
            wait_until(lambda: len(health(service)[1]) == 2)
            print("receiver and broker down: health", health(service))
            hook.down = False
            broker.start()
            traffic.mqtt()
            report("both back", service, traffic, hook)

            if options.small_disk:
                filler = options.small_disk / "filler"
                filler.write_bytes(bytes(shutil.disk_usage(options.small_disk).free))
                wait_until(lambda: not all(traffic.http() for _ in range(200)), 300)
                traffic.mqtt()
                traffic.heat()
                time.sleep(3)
                print("disk full: health", health(service))
                filler.unlink()
                traffic.heat()
                report("disk freed", service, traffic, hook)
        finally:
            service.kill()
            broker.stop()


if __name__ == "__main__":
    main()
