"""Readings from an MQTT broker, acknowledged only once stored."""

import logging
import queue
import threading
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from heatward.errors import HeatwardError, StorageError
from heatward.service.intake import Intake
from heatward.service.settings import Broker, describe_errors
from heatward.service.store.readings import Reading

log = logging.getLogger(__name__)
MAX_PAYLOAD_BYTES = 2**20
MESSAGES_PER_TRANSACTION = 200
_READINGS = TypeAdapter(list[Reading])


class Subscriber:
    """Its session outlives it, so the broker keeps what arrives while the service is down."""

    def __init__(self, broker: Broker, intake: Intake) -> None:
        self.subscribed, self.refused = False, 0
        self._broker, self._intake = broker, intake
        self._arrived: queue.Queue[MQTTMessage] = queue.Queue(MESSAGES_PER_TRANSACTION)
        self._stopped = threading.Event()
        self._writer = threading.Thread(target=self._store_arrivals, name="mqtt", daemon=True)
        client = Client(
            CallbackAPIVersion.VERSION2, broker.client_id, clean_session=False, manual_ack=True
        )
        if broker.tls:
            client.tls_set()
        if broker.username:
            client.username_pw_set(
                broker.username, broker.password.get_secret_value() if broker.password else None
            )
        client.reconnect_delay_set(1, 30)
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_disconnect, client.on_message = self._on_disconnect, self._on_message
        self._client = client

    @property
    def working(self) -> bool:
        return self.subscribed and self._writer.is_alive()

    def start(self) -> None:
        self._writer.start()
        self._client.connect_async(self._broker.host, self._broker.port, keepalive=30)
        self._client.loop_start()

    def stop(self) -> None:
        self._stopped.set()
        self._writer.join()
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            log.warning("The MQTT broker refused the connection: %s.", reason)
        else:
            client.subscribe(f"{self._broker.topic}/#", qos=1)

    def _on_subscribe(self, _: Client, __: Any, ___: int, reasons: Any, ____: Any) -> None:
        self.subscribed = not reasons[0].is_failure

    def _on_disconnect(self, *_: Any) -> None:
        self.subscribed = False

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        while not self._stopped.is_set():
            with suppress(queue.Full):
                return self._arrived.put(message, timeout=0.2)

    def _store_arrivals(self) -> None:
        while not self._stopped.is_set():
            messages = []
            with suppress(queue.Empty):
                messages.append(self._arrived.get(timeout=0.2))
                while len(messages) < MESSAGES_PER_TRANSACTION:
                    messages.append(self._arrived.get_nowait())
            readings = [reading for message in messages for reading in self._readings(message)]
            while readings and not self._stored(readings):
                if self._stopped.wait(1):
                    return
            for message in messages:
                self._client.ack(message.mid, message.qos)

    def _stored(self, readings: list[Reading]) -> bool:
        try:
            self._intake.readings(readings)
        except StorageError:
            return False
        return True

    def _readings(self, message: MQTTMessage) -> list[Reading]:
        """A bad message is counted and acknowledged: the broker would only send it again."""
        site, _, node = message.topic.removeprefix(f"{self._broker.topic}/").rpartition("/")
        try:
            if len(message.payload) > MAX_PAYLOAD_BYTES:
                raise HeatwardError(f"it is over {MAX_PAYLOAD_BYTES >> 20} MiB")
            content = from_json(message.payload)
            readings = _READINGS.validate_python(
                [
                    item | {"site": site, "node": node} if isinstance(item, dict) else item
                    for item in (content if isinstance(content, list) else [content])
                ]
            )
            self._intake.check(readings)
        except ValueError as error:
            cause = describe_errors(error.errors()) if isinstance(error, ValidationError) else error
            log.warning("An MQTT message on %r was refused: %s", message.topic[:200], cause)
            self.refused += 1
            return []
        return readings
