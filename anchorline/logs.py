"""What reaches the server's log: a line for each event, with no secret in it."""

import logging
import re

from anchorline.outages import outage_behind

LINK_SECRET = re.compile(r"(?<=/accounts/link/)[\w-]+")


class Tidy(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        error = record.exc_info[1] if record.exc_info else None
        # An outage fails every request alike, and the stack says nothing about it.
        if error and ((outage := outage_behind(error)) or record.name.startswith("celery.worker.consumer")):
            message, record.exc_info = f"{message}: {outage.title if outage else 'The broker'}: {error}", None
        message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
        record.msg, record.args = LINK_SECRET.sub("…", message), ()
        vars(record).pop("request", None)  # It would be written out with its query.
        return True
