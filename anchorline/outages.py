"""Errors that are the machine's and not the program's, in words that say what to do."""

import errno
import re
import sys
from dataclasses import dataclass

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults


@dataclass(frozen=True)
class Outage:
    status: int
    title: str
    advice: str

    def __str__(self) -> str:
        return f"{self.title}. {self.advice}"


FULL = Outage(507, "The disk is full", "This was not saved, and all that was saved before is safe. Free some space.")
FAILING = Outage(507, "The disk could not be read or written", "Check that it has space, and try again.")
BUSY = Outage(503, "The database is busy with a long write", "This was not saved. Try again in a minute.")
AWAY = Outage(503, "The database cannot be reached", "Work goes on by itself once it is back.")
DAMAGED = Outage(500, "The database file is damaged", "Bring back a backup with `anchorline restore FILE --replace`.")


def outage_behind(error: BaseException | None) -> Outage | None:
    """This looks down the chain of errors, since rolling back after the first can fail in its turn."""
    if error is None:
        return None
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    if code in ("SQLITE_FULL", "53100") or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return FULL
    # PostgreSQL may need space to take a connection at all, and a refused connection has words but no code.
    if isinstance(error, OperationalError) and re.search("could not write init file|No space left", str(error)):
        return FULL
    if code.startswith("SQLITE_IOERR"):
        return FAILING
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return DAMAGED
    if code.startswith("SQLITE_BUSY"):
        return BUSY
    # A failed connection has no SQLSTATE. 08 is a broken one, 57P a shutdown, and 53300 too many.
    state = getattr(error.__cause__, "sqlstate", "") if isinstance(error, OperationalError) else ""
    if state is None or state.startswith(("08", "57P", "53300")):
        return AWAY
    return outage_behind(error.__cause__ or error.__context__)


def server_error(request: HttpRequest) -> HttpResponse:
    if not (outage := outage_behind(sys.exception())):
        return defaults.server_error(request)
    if "text/html" in request.headers.get("Accept", ""):  # Rendered without the request, whose user is in the database.
        return HttpResponse(render_to_string("outage.html", {"outage": outage}), status=outage.status)
    return JsonResponse({"detail": str(outage)}, status=outage.status)
