"""Keep a busy worker alive when Redis goes away.

Celery 5.7 drops a lost connection, but the messages being worked on still point at its channel.
Acknowledging or returning one then raises an AttributeError, which ends the worker. Raised as a
connection error instead, it is only logged, and the watcher sends the range again.

kombu has no public hook for this, so this file holds the project's only use of a private API.
`tests/indexing/test_workers.py` fails if kombu changes that method or no longer needs the patch.
"""

from typing import Any

from kombu.transport import redis as transport
from redis import ConnectionError

CHANNEL: Any = transport.Channel
original_parameters = CHANNEL._connparams


def patch_kombu() -> None:
    CHANNEL._connparams = _parameters_while_attached


def _parameters_while_attached(channel: Any, *args: Any, **options: Any) -> Any:
    if channel.connection is None or channel.connection.client is None:
        raise ConnectionError("The connection to the broker was lost.")
    return original_parameters(channel, *args, **options)
