"""Each model lives with its subject. Django finds them here."""

from judges.calls.models import Call
from judges.connections.models import Connection, Share
from judges.runs.models import Reading, Route, Run
from judges.versions.models import JudgeVersion

__all__ = ["Call", "Connection", "JudgeVersion", "Reading", "Route", "Run", "Share"]
