import datetime as dt
import resource
import shutil
import sqlite3
import sys
import time
from contextlib import closing

import pytest
from receivers import free_port, wait_until
from serving import TOKEN, Command, write_settings

from heatward import HeatwardError
from heatward.service.settings import load_settings
from heatward.service.store import database

HOME = {"name": "home", "sensors": ["roof"], "timezone": "UTC", "scheme": "cma"}


def batch(number):
    start = int(time.time()) // 86400 * 86400 - 100 * (number + 1)
    return [{"site": "home", "node": "roof", "time": start + n, "temp": 20.0} for n in range(100)]


def test_init_check_and_test_message(cli, simulated, webhook, tmp_path):
    cli("service", "init")
    starter = tmp_path / "heatward.toml"
    assert starter.stat().st_mode & 0o077 == 0
    assert len(load_settings(starter).token.get_secret_value()) == 32
    assert "Choose a new name" in cli("service", "init", expect=2).stderr
    simulated(last=dt.date.today() - dt.timedelta(1)).write_csv(tmp_path / "new.csv")
    simulated("old").write_csv(tmp_path / "old.csv")
    recipient = {"name": "desk", "url": "env:HOOK"}
    write_settings(tmp_path, site=[{"file": "new.csv"}, HOME], recipient=[recipient])
    assert "ok      town: " in cli("service", "check", HOOK=webhook.url).stdout
    assert cli("service", "test-message", HOOK=webhook.url).stdout == "recipient 1: sent\n"
    assert webhook.titles == ["[TEST] Heatward can reach you"]
    webhook.down = True
    cli("service", "test-message", HOOK=webhook.url, expect=3)
    refusal = cli("service", "check", HOOK="nothing://secret", expect=2).stderr
    assert "recipient 1" in refusal
    assert "secret" not in refusal
    write_settings(tmp_path, site=[{"file": "old.csv"}, {"file": "none.csv"}])
    report = cli("service", "check", expect=3).stdout
    assert "too old" in report
    assert "no such file" in report


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"site": [HOME | {"sheme": "nws"}]}, "site 1 sheme: Extra"),
        ({"site": [HOME, HOME]}, "listed 2 times"),
        ({"site": [HOME | {"timezone": "Mars"}]}, "time zone 'Mars'"),
        ({"site": [{"name": "x", "sensors": ["a"]}]}, "needs a name and a timezone"),
        ({"site": [HOME | {"name": "a\nb"}]}, "site 1 name"),
        ({"site": [HOME], "token": "hunter2"}, "token: .* at least 16"),
        ({"site": [HOME], "recipient": [{"name": "x", "uri": "hunter2"}]}, "recipient 1 url"),
        ({"site": [HOME], "version": 2}, "version"),
    ],
)
def test_bad_settings_name_the_place_and_no_secret(tmp_path, settings, cause):
    with pytest.raises(HeatwardError, match=cause) as refusal:
        load_settings(write_settings(tmp_path, **settings))
    assert "hunter2" not in str(refusal.value)


def test_another_address_needs_a_token(cli):
    refusal = cli("serve", "--demo", "--host", "0.0.0.0", expect=2, HEATWARD_TOKEN="")
    assert "needs a token" in refusal.stderr


def test_a_backup_of_a_running_service_restores(serve, cli, town_site, tmp_path):
    running = serve(site=[town_site, HOME])
    warnings = running.get("/api/v1/history", site="town")
    assert "Another service" in cli("serve", "--port", free_port(), expect=2).stderr
    cli("service", "backup", "-o", "heatward.db", expect=2)
    cli("service", "backup", "-o", "copy.db")
    restored = serve(site=[town_site, HOME], database="copy.db")
    assert restored.get("/api/v1/history", site="town") == warnings
    assert restored.query("SELECT count(*) FROM models") == [(1,)]


def test_migrations_are_whole_and_keep_a_copy(tmp_path, monkeypatch):
    path, script, known = tmp_path / "a.db", tmp_path / "next.sql", database.MIGRATIONS
    with (first := database.Database(path)).writing() as connection:
        connection.execute("INSERT INTO heartbeat VALUES (1, 5)")
    first.close()
    monkeypatch.setattr(database, "MIGRATIONS", [*known, script])
    script.write_text("DROP TABLE heartbeat; not SQL")
    with pytest.raises(HeatwardError, match="Cannot open"):
        database.Database(path)
    script.write_text("ALTER TABLE heartbeat ADD COLUMN more DEFAULT 7")
    with database.Database(path).reading() as connection:
        assert connection.execute("SELECT * FROM heartbeat").fetchall() == [(1, 5, 7)]
    monkeypatch.setattr(database, "MIGRATIONS", known)
    with pytest.raises(HeatwardError, match="Upgrade Heatward"):
        database.Database(path)
    database.Database(shutil.copy(tmp_path / f"a.db.version{len(known)}", tmp_path / "old.db"))
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE theirs (x)")
    with pytest.raises(HeatwardError, match="another program's"):
        database.Database(tmp_path / "other.db")


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_nothing_acknowledged_is_lost_to_a_full_disk_or_a_kill(tmp_path):
    service = Command(write_settings(tmp_path, site=[HOME])).start()
    try:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (400_000, -1))
        statuses = [service.post("readings", batch(n), None).status_code for n in range(60)]
        assert set(statuses) == {200, 503}
        wait_until(lambda: service.http.get("/healthz").status_code == 503)
        assert len(service.get("/api/v1/warnings")) == 3
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        service.post("readings", batch(60))
        wait_until(lambda: service.http.get("/healthz").status_code == 200)
    finally:
        service.kill()
    assert service.query("SELECT count(*) FROM readings") == [(100 * statuses.count(200) + 100,)]
    assert service.query("PRAGMA integrity_check") == [("ok",)]
    assert TOKEN not in (tmp_path / "log").read_text()
