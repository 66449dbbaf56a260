"""Keep a busy worker alive when Redis goes away.

Celery 5.7 drops a lost connection, but the messages in hand still point at its channel. Using that
channel to acknowledge or return one raises an AttributeError, which ends the worker. As the
connection error that it really is, it is only logged, and the ledger sends the range again.
"""

from typing import Any

from kombu.transport import redis as transport
from redis import ConnectionError


def mend_kombu() -> None:
    channel: Any = transport.Channel
    parameters = channel._connparams

    def while_attached(self: Any, *args: Any, **options: Any) -> Any:
        if self.connection is None or self.connection.client is None:
            raise ConnectionError("The connection to the broker was lost.")
        return parameters(self, *args, **options)

    channel._connparams = while_attached
