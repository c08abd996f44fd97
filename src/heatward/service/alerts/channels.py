"""Sending one message through Apprise. Recipients go by their number, never by name or URL."""

import logging
import uuid

import apprise

from heatward.errors import HeatwardError
from heatward.service.alerts.outbox import Pending
from heatward.service.settings import Recipient, Settings
from heatward.texts import Texts

# Their messages name addresses and URLs.
for noisy in ("apprise", "urllib3"):
    logging.getLogger(noisy).setLevel(logging.CRITICAL + 1)


class Channel:
    def __init__(self, number: int, recipient: Recipient) -> None:
        self.number, self.recipient = number, recipient
        self._service = apprise.Apprise.instantiate(recipient.url.get_secret_value())
        if self._service is None:
            raise HeatwardError(
                f"recipient {number}: Apprise cannot use its url. See "
                "https://appriseit.com/services/."
            )
        self._sender = apprise.Apprise(self._service)

    def send(self, message: Pending) -> bool:
        if hasattr(self._service, "payload_extras"):  # a webhook also gets it as a field
            self._service.payload_extras["id"] = message.identifier  # type: ignore[union-attr]
        signature = Texts(self.recipient.lang)("alert.id", id=message.identifier)
        return bool(
            self._sender.notify(
                f"{message.body}\n\n{signature}",
                message.title,
                apprise.NotifyType.WARNING,
                apprise.NotifyFormat.TEXT,
            )
        )

    def send_test(self) -> bool:
        text = Texts(self.recipient.lang)
        return self.send(Pending(str(uuid.uuid4()), text("alert.test"), text("alert.test_body")))


def open_channels(settings: Settings) -> list[Channel]:
    return [Channel(number, recipient) for number, recipient in enumerate(settings.recipient, 1)]
