"""The service behind a real socket: in this process on a clock of ours, or as the command."""

import datetime as dt
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import httpx2
import tomlkit
from receivers import free_port, is_listening, wait_until

from heatward.service.runtime import Service
from heatward.service.settings import load_settings
from heatward.service.web.app import listen, make_server

TOKEN = "a-token-for-tests-only"


def write_settings(folder, **settings):
    path = Path(folder) / "heatward.toml"
    path.write_text(tomlkit.dumps({"token": TOKEN, "port": free_port()} | settings), "utf-8")
    return path


class Client:
    def __init__(self, path):
        self.path, self.settings = path, load_settings(path)
        self.url = f"http://127.0.0.1:{self.settings.port}"
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=30)

    def get(self, path, **params):
        answer = self.http.get(path, params=params)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def post(self, kind, body, expect=200, **params):
        answer = self.http.post(
            f"/api/v1/{kind}",
            params=params,
            headers={"Authorization": f"Bearer {TOKEN}"},
            **{"content" if isinstance(body, str | bytes) else "json": body},
        )
        assert expect in (None, answer.status_code), answer.text
        return answer.json() if expect else answer

    def levels(self, site):
        return [row["level"] for row in self.get("/api/v1/warnings", site=site)]

    def query(self, sql):
        with closing(sqlite3.connect(f"file:{self.settings.database}?mode=ro", uri=True)) as db:
            return db.execute(sql).fetchall()

    def pending(self):
        return self.query("SELECT count(*) FROM outbox WHERE state = 'pending'")[0][0]


class Running(Client):
    def __init__(self, path, now):
        super().__init__(path)
        self.now = dt.datetime.fromisoformat(now).timestamp()
        self.service = Service(self.settings, lambda: self.now)
        self.server = make_server(self.service)
        self.thread = threading.Thread(target=self.server.run, args=[[listen(self.settings)]])
        self.thread.start()
        wait_until(lambda: self.server.started)
        self.settle()

    def settle(self, now=None, *, delivered=True):
        """Wait for a whole round of the scheduler that starts after now."""
        self.now = dt.datetime.fromisoformat(now).timestamp() if now else self.now
        goal = self.service.rounds + 2
        wait_until(lambda: self.service.wake() or self.service.rounds >= goal)
        wait_until(lambda: not (delivered and self.pending()))

    def stop(self):
        self.server.should_exit = True
        self.thread.join()
        self.http.close()


class Command(Client):
    def start(self):
        with self.path.with_name("log").open("a") as log:
            command = [Path(sys.executable).with_name("heatward"), "serve", self.path]
            self.process = subprocess.Popen(command, stderr=log)
        wait_until(lambda: is_listening(self.settings.port) or self.process.poll() is not None)
        assert self.http.get("/healthz").json()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
