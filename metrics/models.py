"""Each model lives with its subject. Django finds them here."""

from metrics.approvals.models import Approval
from metrics.panels.models import Panel, Viewpoint
from metrics.scores.models import Sampling

__all__ = ["Approval", "Panel", "Sampling", "Viewpoint"]
