"""Logs on standard error: sentences for people, or JSON lines with INDEXER_LOG_FORMAT=json."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Literal

from indexer.core import config
from indexer.core.options import require_choice
from indexer.core.printing import escaped

LogFormat = Literal["text", "json"]


class JsonLines(logging.Formatter):
    """Formats a record as JSON. Values in `extra={"fields": {...}}` become top-level keys."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class TextLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # Ids and field names come from users, and must not forge a line or drive the terminal.
        return escaped(super().formatMessage(record))


class StandardError(logging.Handler):
    """Writes to the current `sys.stderr`, which a progress bar replaces while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except OSError:
            self.handleError(record)


def configure(*, service: bool = False) -> None:
    """Set up this process's logging. With `service`, text lines include the time and level."""
    chosen = config.variable("LOG_FORMAT") or "text"
    require_choice("INDEXER_LOG_FORMAT", chosen, LogFormat)
    layout = "%(asctime)s %(levelname)s %(message)s" if service else "%(message)s"
    handler = StandardError()
    handler.setFormatter(JsonLines() if chosen == "json" else TextLines(layout))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("indexer").setLevel(logging.INFO)
    # The client logs a traceback for every retry. We report the final failure ourselves.
    logging.getLogger("elastic_transport").setLevel(logging.CRITICAL)
