"""Real servers on loopback for the service to talk to: a webhook, SMTP and Mosquitto."""

import email
import email.policy
import json
import logging
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Webhook:
    """While `down`, it answers 500 and keeps what it refused."""

    def __init__(self):
        self.received, self.refused, self.down, self.delay = [], [], False, 0
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, down = self.rfile.read(int(self.headers["Content-Length"])), hook.down
                if body:
                    (hook.refused if down else hook.received).append(json.loads(body))
                time.sleep(hook.delay)
                self.send_response(500 if down else 200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # a killed sender hangs up
        self.url = f"json://127.0.0.1:{self.server.server_port}/secret-path"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def titles(self):
        return [message["title"] for message in self.received]

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


class Mailbox:
    def __init__(self):
        from aiosmtpd.controller import Controller

        self.received, port = [], free_port()
        self.url = f"mailto://127.0.0.1:{port}?from=heat@example.org&to=duty@example.org"
        self.controller = Controller(self, "127.0.0.1", port, server_hostname="localhost")
        self.controller.start()

    async def handle_DATA(self, server, session, envelope):
        self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        return "250 OK"

    def stop(self):
        self.controller.stop()


class Mosquitto:
    def __init__(self, folder):
        self.port, self.config = free_port(), folder / "mosquitto.conf"
        self.config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n"
            f"persistence true\npersistence_location {folder}/\nuser root\n"
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.config], stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def publish(self, topic, *payloads):
        from paho.mqtt import publish

        logging.getLogger("paho").setLevel(logging.CRITICAL)  # it complains of its own hang-up
        texts = [p if isinstance(p, bytes) else json.dumps(p) for p in payloads]
        publish.multiple([(topic, text, 1, False) for text in texts], "127.0.0.1", self.port)
