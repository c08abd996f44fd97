"""Messages waiting to be delivered, and those that were."""

import json
import uuid
from typing import NamedTuple

from heatward.risk.levels import HORIZONS
from heatward.service.alerts.messages import Message
from heatward.service.settings import Recipient
from heatward.service.store.database import Connection


class Pending(NamedTuple):
    identifier: str
    title: str
    body: str


def add(connection: Connection, recipient: Recipient, message: Message, now: float) -> None:
    connection.execute(
        "INSERT INTO outbox (identifier, recipient, site, levels, title, body, created, expires) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            str(uuid.uuid4()),
            recipient.name,
            message.site,
            json.dumps(message.levels),
            message.title,
            message.body,
            now,
            message.expires,
        ),
    )


def told(connection: Connection, recipient: Recipient, site: str) -> list[int]:
    """What the recipient knows, or will. A message that expired undelivered told them nothing."""
    row = connection.execute(
        "SELECT levels FROM outbox INDEXED BY outbox_by_site "
        "WHERE site = ? AND recipient = ? AND state != 'expired' ORDER BY id DESC LIMIT 1",
        (site, recipient.name),
    ).fetchone()
    return json.loads(row[0]) if row else [0] * len(HORIZONS)


def expire(connection: Connection, now: float) -> int:
    return connection.execute(
        "UPDATE outbox SET state = 'expired' WHERE state = 'pending' AND expires <= ?", [now]
    ).rowcount


def waiting_recipients(connection: Connection) -> set[str]:
    rows = connection.execute("SELECT DISTINCT recipient FROM outbox WHERE state = 'pending'")
    return {name for (name,) in rows}


def next_for(connection: Connection, recipient: Recipient, now: float) -> list[Pending]:
    """Each site's oldest message. One that keeps failing goes last, and blocks no other site."""
    rows = connection.execute(
        "SELECT identifier, title, body FROM outbox WHERE id IN (SELECT min(id) FROM outbox WHERE "
        "state = 'pending' AND recipient = ? AND expires > ? GROUP BY site) ORDER BY attempts, id",
        (recipient.name, now),
    )
    return [Pending(*row) for row in rows]


def note_attempt(connection: Connection, message: Pending, delivered: bool) -> None:
    connection.execute(
        "UPDATE outbox SET attempts = attempts + 1, state = iif(?, 'delivered', state) "
        "WHERE identifier = ?",
        (delivered, message.identifier),
    )


def counts(connection: Connection) -> dict[str, int]:
    counted = dict(connection.execute("SELECT state, count(*) FROM outbox GROUP BY state"))
    return {"pending": 0, "delivered": 0, "expired": 0} | counted
