"""Each model lives with its subject. Django finds them here."""

from annotation.files.uploads.models import Upload, UploadPart
from annotation.items.models import Field, IndexPage, Item
from annotation.jobs.models import Heartbeat, Job
from annotation.labels.models import Annotation, Batch, Rater, Sighting, Stamp, Standing
from annotation.people.models import Link, Membership, Role, User
from annotation.projects.models import Event, Project
from annotation.rounds.models import Assignment, Comment, Flag, Round, RoundItem, Seat
from annotation.rubrics.models import Criterion, CriterionVersion, RubricVersion
from annotation.rulings.models import Ruling
from annotation.tokens.models import Token

__all__ = [
    "Annotation",
    "Assignment",
    "Batch",
    "Comment",
    "Criterion",
    "CriterionVersion",
    "Event",
    "Field",
    "Flag",
    "Heartbeat",
    "IndexPage",
    "Item",
    "Job",
    "Link",
    "Membership",
    "Project",
    "Rater",
    "Role",
    "Round",
    "RoundItem",
    "RubricVersion",
    "Ruling",
    "Seat",
    "Sighting",
    "Stamp",
    "Standing",
    "Token",
    "Upload",
    "UploadPart",
    "User",
]
