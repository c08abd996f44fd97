import datetime as dt
import random

import numpy as np
import polars as pl
import pytest
from receivers import MOSQUITTO, Mosquitto, wait_until

import heatward
from heatward.drift import NodeMonitor
from heatward.service.network import combine_nodes
from heatward.service.store.readings import node_days

NODES = ["a", "b", "c"]
HOME = {"name": "home", "sensors": NODES, "timezone": "Asia/Shanghai", "scheme": "cma"}


def readings(node, days=40, fault=lambda day, temp: temp):
    end = dt.datetime(2023, 7, 21, tzinfo=dt.UTC)
    return [
        {
            "site": "home",
            "node": node,
            "time": (end - dt.timedelta(hours=back)).isoformat(),
            "temp": fault(
                back / 24,
                round(26 + 5 * np.cos(back * np.pi / 12 + 1.8) + 3 * np.sin(back / 50), 1),
            ),
            "rh": 60 + back % 7,
        }
        for back in range(24 * days)
    ]


def test_readings_in_any_order_give_the_days_of_a_file(serve):
    running, sent = serve(site=[HOME]), readings("a")
    shuffled = random.Random(0).sample(sent * 2, 2 * len(sent))
    for part in (sent[:30], shuffled[:500], shuffled[500:], sent[200:210]):
        running.post("readings", part)
        running.settle()
    place = running.service.board.sites["home"].place
    days = node_days(running.service.database, "home", "a", place)
    record, _ = combine_nodes("home", {"a": days}, max(days), None)
    expected = heatward.read(pl.DataFrame(sent).drop("node"), timezone="Asia/Shanghai")
    expected = expected.drop_nulls("tmax")
    rows = expected["date"].to_physical().to_numpy() - record.first
    for name in ("tmax", "tmin", "tmean", "rh"):
        np.testing.assert_array_equal(record[name][rows], expected[name])
    assert running.query("SELECT count(*) FROM readings") == [(len(sent),)]
    assert running.get("/api/v1/sites")[0]["last_observed"] == "2023-07-20"


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (lambda day, temp: temp - 4 * (day < 3), "low"),
        (lambda day, temp: 21.0 if day < 3 else temp, "stuck"),
    ],
)
def test_a_faulty_node_is_flagged_and_left_out(serve, fault, kind):
    running = serve(site=[HOME])
    running.post("readings", readings("a") + readings("b") + readings("c"))
    running.settle()
    sound = running.get("/api/v1/warnings")[0]["reason"]
    running = serve(site=[HOME], database="other.db")
    running.post("readings", readings("a") + readings("b") + readings("c", fault=fault))
    running.settle()
    (flag,) = running.get("/api/v1/sites")[0]["flags"]
    assert (flag["node"], flag["quantity"], flag["kind"]) == ("c", "temp", kind)
    assert running.get("/api/v1/warnings")[0]["reason"] == sound
    assert "Sensors flagged: 1" in running.http.get("/").text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"node": "z"}, "not among its site's sensors"),
        ({"site": "away"}, "not watched"),
        ({"time": "2023-07-21T12:00"}, "timezone"),
        ({"time": "2023-07-22T12:00Z"}, "in the future"),
        ({"time": 86400}, "before 2001"),
        ({"temp": "hot"}, "number"),
    ],
)
def test_a_bad_batch_is_refused_whole(serve, change, cause):
    running, good = serve(site=[HOME]), readings("a", 1)
    assert cause in running.post("readings", [*good, good[0] | change], 422)["detail"]
    assert running.query("SELECT count(*) FROM readings") == [(0,)]


@pytest.mark.skipif(MOSQUITTO is None, reason="needs Mosquitto")
def test_mqtt_loses_nothing_while_the_service_or_the_broker_is_down(serve, tmp_path):
    broker, sent = Mosquitto(tmp_path), readings("a", 1)
    settings = {"site": [HOME], "mqtt": {"port": broker.port}}

    def connected():
        return "MQTT" not in str(running.get("/healthz")["problems"])

    def stored(count):
        wait_until(lambda: running.query("SELECT count(*) FROM readings") == [(count,)])

    try:
        running = serve(**settings)
        wait_until(connected)
        broker.publish("heatward/home/a", b"\xff", {"temp": 3}, sent[0], sent[0], sent[1:5])
        stored(5)
        assert "heatward_mqtt_refused_total 2.0" in running.http.get("/metrics").text
        serve(site=[HOME])
        broker.publish("heatward/home/a", *sent[5:10])
        running = serve(**settings)
        stored(10)
        broker.stop()
        wait_until(lambda: not connected())
        broker.start()
        broker.publish("heatward/home/a", *sent[10:])
        stored(24)
        wait_until(connected)
    finally:
        broker.stop()


def flags(offsets):
    monitor, noise = NodeMonitor(), np.random.default_rng(0)
    nodes = np.arange(offsets.shape[1]).repeat(50)
    weather = 20 + 8 * noise.standard_normal(len(offsets))
    return [
        {node: fault.kind for node, fault in monitor.update(values, nodes).items()}
        for values in weather[:, None]
        + offsets[:, nodes]
        + noise.normal(0, 0.3, (len(offsets), len(nodes)))
    ]


def test_weather_and_steady_offsets_are_no_fault():
    assert not any(flags(np.tile([0.0, 3, -2, 1], (100, 1))))


def test_a_drift_is_flagged_until_it_is_mended():
    offsets = np.zeros((100, 3))
    offsets[10:80, 1] = -0.05 * np.arange(70)
    found = flags(offsets)
    assert found[35:80] == [{1: "low"}] * 45
    assert not any(found[:20] + found[80:])


def test_two_nodes_that_disagree_are_both_flagged():
    offsets = np.zeros((8, 2))
    offsets[6:, 0] = 1.2
    assert flags(offsets)[5:7] == [{}, {0: "high", 1: "low"}]


def test_a_real_network_is_left_alone_until_a_node_fails(shared):
    monitor, found = NodeMonitor(), []
    stream = pl.read_csv(shared / "data" / "streams" / "roomclimate.csv.gz")
    for number, block in enumerate(stream.iter_slices(3500)):
        values = block["temperature"] + 2 * (block["label"].to_numpy() == 4) * (number >= 45)
        found.append(list(monitor.update(values, block["label"])))
    assert found == [[]] * 45 + [[4]] * 5


def test_a_node_that_read_low_does_not_count_when_the_others_fall_silent(serve):
    running = serve(site=[HOME])
    sound = [own for node in "ab" for own in readings(node)[24 * 6 :]]
    running.post("readings", sound + readings("c", fault=lambda day, temp: temp - 9 * (day < 10)))
    running.settle()
    assert running.levels("home") == [None] * 3
    assert running.get("/api/v1/sites")[0]["last_observed"] == "2023-07-14"
