"""Projects and labels for tests, made and read through the product's own actions."""

import io
import json

from annotation.files.actions import import_files
from annotation.files.documents import read_document
from annotation.files.source import read_source
from annotation.models import Annotation
from annotation.projects.actions import create_project
from annotation.rubrics.schema import Rubric
from metrics.reports.as_json import report_as_json
from metrics.reports.build import build_report
from tests.support.samples import RUBRIC


def source(content, name="file.csv"):
    return read_source(name, io.BytesIO(content if isinstance(content, bytes) else content.encode()), limit_mb=50)


def make_project(slug="desk", rubric=RUBRIC):
    parsed = read_document(source(rubric, "rubric.yaml"), Rubric)
    return create_project(slug=slug, rubric=parsed, expertise="crowd", actor=None)


def load(project, *, items=None, labels=None, **options):
    files = {
        name: source(text, f"{name}.csv") for name, text in [("items", items), ("labels", labels)] if text is not None
    }
    return " ".join(import_files(project=project, actor=None, **files, **options))


def stored(project, **where):
    """Current labels, as sorted tuples of item, criterion, rater and label (or state)."""
    labels = Annotation.objects.filter(item__project=project, current=True, **where).select_related()
    return sorted(
        (x.item.key, x.version.key, x.rater.name, x.state if x.level is None else x.version.levels[x.level].label)
        for x in labels
    )


def report(project, epsilon=0.1):
    built = build_report(project, viewer=None, epsilon=epsilon)
    return json.loads(json.dumps(report_as_json(project, built, epsilon=epsilon), allow_nan=False))["criteria"]
