"""Projects and labels for tests, made and read through the product's own actions."""

import io
import json

from annotation.files.actions import import_files, run_import
from annotation.files.documents import read_document
from annotation.files.importing.options import Options, plan_import
from annotation.files.source import read_source
from annotation.models import Annotation
from annotation.projects.actions import create_project
from annotation.rounds.drawing import draw_at_random
from annotation.rounds.opening import Terms, open_round
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.queries import current_criteria
from annotation.rubrics.schema import Rubric
from annotation.rulings.actions import record_ruling
from metrics.reports.as_json import report_as_json
from metrics.reports.build import build_report
from metrics.transfer.actions import export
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


def bring(project, *sources, **options):
    """Files that may hold both items and labels."""
    plan = plan_import(project, [(source, "both") for source in sources], Options(**options))
    return " ".join(run_import(project=project, actor=None, plan=plan))


def stored(project, **where):
    """Current labels, as sorted tuples of item, criterion, rater and label (or state)."""
    labels = Annotation.objects.filter(item__project=project, counts=True, **where).select_related()
    return sorted(
        (x.item.key, x.version.key, x.rater.name, x.state if x.level is None else x.version.in_files(x.level))
        for x in labels
    )


def report(project, epsilon=0.1):
    built = build_report(project, viewer=None, epsilon=epsilon)
    return json.loads(json.dumps(report_as_json(project, built, epsilon=epsilon), allow_nan=False))["criteria"]


def start_round(project, size, overlap=2, name="Gold", seed=0, **terms):
    draw = draw_at_random(project, size, seed=seed, again=terms.pop("again", False))
    return open_round(project=project, name=name, draw=draw, terms=Terms(overlap=overlap, **terms), actor=None)


def edit_rubric(project, text, **same_meaning):
    rubric = read_document(source(text, "rubric.yaml"), Rubric)
    return set_rubric(project=project, rubric=rubric, actor=None, same_meaning=same_meaning)


def rule(project, lead, item, level, criterion="accuracy", **more):
    version = next(version for version in current_criteria(project) if version.key == criterion)
    return record_ruling(item=project.items.get(key=item), version=version, level=level, actor=lead.user, **more)


def exported(project, table="labels", ending="csv"):
    return b"".join(export(project=project, table=table, ending=ending, actor=None))
