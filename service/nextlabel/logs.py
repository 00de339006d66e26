"""Logs, as JSON lines or for a terminal. They never hold a key or a user's text."""

import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import msgspec

from nextlabel.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_FIELDS = "method", "route", "corpus", "status", "milliseconds", "key"
# gunicorn goes on from these words to quote the request.
_QUOTING = "Invalid request", "Error handling request"


def configure(settings: Settings) -> None:
    as_json = settings.log_format == "json" or not (settings.log_format or sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("nextlabel").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        message = next((words for words in _QUOTING if message.startswith(words)), message)
        fields: dict[str, Any] = {name: getattr(record, name, None) for name in _FIELDS}
        if record.exc_info and (kind := record.exc_info[0]):
            # Where it was raised and what it was, but not its message, which may quote a text.
            fields["exception"] = "".join([*traceback.format_tb(record.exc_info[2]), kind.__name__])
        if not self._as_json:
            level = f"{record.levelname}: " if record.levelno >= logging.WARNING else ""
            return f"{level}{message}\n{fields.get('exception', '')}".rstrip()
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": message,
            "request_id": request_id.get(),
        }
        present = {name: value for name, value in (entry | fields).items() if value is not None}
        return msgspec.json.encode(present).decode()
