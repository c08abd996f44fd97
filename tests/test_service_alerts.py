import datetime as dt
import logging
import re
from itertools import pairwise

import feedparser
import polars as pl
from cap_rules import chain_of
from hypothesis import given
from hypothesis import strategies as st
from receivers import Mailbox, Webhook, wait_until

from heatward.service.alerts.policy import Alert

HOT = [{"site": "town", "date": f"2023-07-{day}", "tmax": day + 27.0} for day in (18, 19, 20)]


def test_madrid_in_july_2022(serve, station, webhook, tmp_path):
    madrid, mailbox = pl.read_csv(station("madrid_om"), try_parse_dates=True), Mailbox()
    day = dt.date(2022, 6, 26)
    madrid.filter(pl.col("date") <= day).write_csv(tmp_path / "madrid.csv")
    site = {"file": "madrid.csv", "timezone": "Europe/Madrid", "lat": 40.42, "lon": -3.7}
    recipients = [
        {"name": "hook", "url": webhook.url},
        {"name": "mail", "url": mailbox.url, "lang": "zh"},
    ]
    running = serve("2022-06-27T06:30+02:00", site=[site], recipient=recipients)
    sent_on = {}
    while (day := day + dt.timedelta(1)) <= dt.date(2022, 9, 10):
        running.post("observations", madrid.filter(date=day).write_csv())
        running.settle(f"{day + dt.timedelta(1)}T06:30+02:00")
        assert running.get("/api/v1/warnings")[0]["as_of"] == day.isoformat()
        sent_on |= dict.fromkeys(range(len(sent_on), len(webhook.received)), day)
    mailbox.stop()
    titles = webhook.titles
    print(*(f"{sent_on[number]} {title}" for number, title in enumerate(titles)), sep="\n")
    red = next(n for n, title in enumerate(titles) if "Red heat warning" in title)
    assert dt.date(2022, 7, 8) <= sent_on[red] <= dt.date(2022, 7, 12)  # the peak was on the 14th
    assert any("Yellow heat warning" in title for title in titles[:red])
    assert any("Orange heat warning" in title for title in titles[red:])
    assert not any(
        "ended" in titles[n] for n, day in sent_on.items() if day.month == 7 and day.day > 8
    )
    assert titles[-1] == "madrid_om: the heat alert has ended"
    assert len(titles) < 20
    subjects = [mail["Subject"] for mail in mailbox.received]
    assert len(subjects) == len(titles)
    assert "高温红色预警" in "".join(subjects)
    assert subjects[-1] == "madrid_om：高温警报已解除"
    chain = chain_of(running)
    assert re.fullmatch("(AU+C)+", "".join(alert.findtext("msgType")[0] for alert in chain))
    assert {alert.findtext("status") for alert in chain} == {"Actual"}
    short = running.get("/api/v1/scores", site="madrid_om")["horizons"][0]
    assert short["days"] == 74
    assert short["hits"] > 20
    assert short["rpss"] > 0


def test_lost_data_alert_the_operator_and_cancel_nothing(serve, town_site, webhook):
    operator = Webhook()
    recipients = [
        {"name": "officer", "url": webhook.url},
        {"name": "operator", "url": operator.url, "operator": True, "horizons": []},
    ]
    running = serve(site=[town_site], recipient=recipients, url="https://heat.example.org")
    running.post("observations", HOT)
    running.settle()
    (rise,) = webhook.received
    assert rise["title"].startswith("[SIMULATED] town: Red heat warning, 21 Jul–23 Jul")
    assert "Official warnings" in rise["message"]
    assert "https://heat.example.org/site?name=town" in rise["message"]
    for day in range(22, 31):
        running.settle(f"2023-07-{day}T07:00Z")
    assert running.levels("town") == [None] * 3
    assert running.get("/api/v1/warnings")[0]["alert_level"] == 3
    assert webhook.received == [rise]
    assert operator.titles == ["[SIMULATED] Heatward lacks data for town"]
    latest = chain_of(running)[-1]
    fields = ("status", "msgType", "info/severity", "info/certainty", "sent")
    assert [latest.findtext(field) for field in fields] == [
        *("Test", "Update", "Extreme", "Unknown", "2023-07-30T07:00:00-00:00")
    ]
    feed = feedparser.parse(running.http.get("/cap/feed.atom").content)
    assert (feed.bozo, feed.version) == (False, "atom10")
    (link,) = feed.entries[0].links
    assert link.type == "application/cap+xml"
    assert link.href == f"https://heat.example.org/cap/{latest.findtext('identifier')}.xml"

    cool = [{"date": f"2023-07-{day}", "tmax": 20 + day % 3} for day in range(21, 32)]
    running.post("observations", cool[:-2], site="town")
    running.settle()
    assert operator.titles[1:] == ["[SIMULATED] Heatward has data again for town"]
    running.post("observations", cool[-2:], site="town")
    running.settle("2023-07-31T07:00Z")
    assert webhook.received == [rise]
    running.settle("2023-08-01T07:00Z")
    assert webhook.titles[1:] == ["[SIMULATED] town: the heat alert has ended"]
    assert chain_of(running)[-1].findtext("info/responseType") == "AllClear"
    operator.stop()


def test_a_retry_keeps_its_id_and_health_tells_the_truth(serve, town_site, webhook, caplog):
    caplog.set_level(logging.DEBUG)
    running = serve(site=[town_site], recipient=[{"name": "Duty desk", "url": webhook.url}])
    webhook.down = True
    running.post("observations", HOT)
    wait_until(lambda: running.http.get("/healthz").status_code == 503)
    shown = "".join(running.http.get(page).text for page in ("/", "/healthz", "/metrics"))
    assert "1 of 1 recipients cannot be reached" in shown
    webhook.down = False
    running.settle()
    assert running.get("/healthz")["status"] == "ok"
    (message,) = webhook.received
    assert {refused["id"] for refused in webhook.refused} == {message["id"]}
    assert message["id"] in message["message"]
    assert not re.search("Duty desk|secret-path|a-token", shown + caplog.text)


def test_an_expired_message_is_replaced_by_a_current_one(serve, town_site, webhook):
    other = Webhook()
    recipients = [{"name": "down", "url": webhook.url}, {"name": "up", "url": other.url}]
    running = serve(site=[town_site], recipient=recipients)
    webhook.down = True
    running.post("observations", HOT)
    wait_until(lambda: webhook.refused and other.received and running.get("/healthz")["problems"])
    running.settle("2023-07-29T07:00Z", delivered=False)
    webhook.down = False
    running.settle()
    assert "Red heat warning, 29 Jul–31 Jul" in webhook.titles[0]
    assert "unknown, so the last alert stands" in webhook.received[0]["message"]
    assert len(webhook.received) == len(other.received) == 1
    other.stop()


def test_outlooks_page_only_those_who_ask(serve, town_site, webhook, tmp_path):
    (tmp_path / "plan.toml").write_text('index = "tmax"\nthresholds = [33, 50, 60]')
    other = Webhook()
    recipients = [
        {"name": "usual", "url": webhook.url},
        {"name": "planner", "url": other.url, "horizons": ["long"]},
        {"name": "elsewhere", "url": webhook.url, "horizons": ["long"], "sites": ["village"]},
        {"name": "severe", "url": webhook.url, "horizons": ["long"], "min_level": 2},
    ]
    running = serve(site=[town_site], recipient=recipients)
    assert running.levels("town") == [0, 0, 1]
    assert (webhook.received, chain_of(running)) == ([], [])
    assert "Usual chance" in other.received[0]["message"]
    other.stop()


def test_a_level_that_wavers_does_not_flap():
    alert, stood = Alert(), []
    for day, level in enumerate([0, 1, 0, 1, 0, 2, 1, 2, 1, 1, 0, 0, 0], 1):
        alert = alert.after(day, [level, 0, 0], day)
        stood.append(alert.levels[0])
    assert stood == [0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 1, 1, 0]


@given(
    st.lists(st.tuples(st.booleans(), st.booleans(), st.none() | st.integers(0, 3)), max_size=30)
)
def test_an_alert_falls_only_on_new_data_and_never_on_the_day_it_rose(steps):
    states, day, observed = [Alert()], 10, 10
    for next_day, new_data, level in steps:
        day += next_day
        observed = day if new_data else observed
        states.append(states[-1].after(day, [level, 0, 0], observed))
        assert states[-1].levels[0] >= (level or 0)
        assert level is not None or states[-1].levels == states[-2].levels
    rose_on = None
    for before, after in pairwise(states):
        rose_on = after.as_of if after.levels > before.levels else rose_on
        if after.levels < before.levels:
            assert after.as_of > rose_on
            assert after.observed > max(s.observed for s in states if s.as_of < after.as_of)
