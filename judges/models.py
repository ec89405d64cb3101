"""Each model lives with its subject. Django finds them here."""

from judges.connections.models import Connection
from judges.runs.models import Call, Run
from judges.versions.models import JudgeVersion

__all__ = ["Call", "Connection", "JudgeVersion", "Run"]
