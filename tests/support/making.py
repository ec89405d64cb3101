"""Projects, files and labels for tests, made through the product's own actions."""

import io
import json
import re

from annotation.files.actions import import_files
from annotation.files.documents import read_document
from annotation.files.source import read_source
from annotation.models import Annotation
from annotation.projects.actions import create_project
from annotation.rubrics.schema import Rubric
from metrics.reports.as_json import report_as_json
from metrics.reports.build import build_report

RUBRIC = """\
title: Help desk
guidelines: Use only what the item shows.
criteria:
  - key: accuracy
    question: Is the answer correct?
    scale: ordinal
    levels:
      - {label: 0, name: Wrong, anchor: Wrong or misleading., fatal: true}
      - {label: 1, name: Incomplete, anchor: True, but a condition is missing.}
      - {label: 2, name: Correct, anchor: Correct and complete., passes: true}
  - key: polite
    scale: nominal
    levels: [{label: No, anchor: Rude.}, {label: Yes, anchor: Civil., passes: true}]
"""
PAIRWISE = (
    "criteria: [{key: winner, scale: pairwise, compare: [old, new], levels: [{label: a}, {label: b}, {label: tie}]}]"
)


def source(content, name="file.csv"):
    return read_source(name, io.BytesIO(content if isinstance(content, bytes) else content.encode()), limit_mb=50)


def make_project(slug="desk", rubric=RUBRIC):
    parsed = read_document(source(rubric, "rubric.yaml"), Rubric)
    return create_project(slug=slug, rubric=parsed, expertise="crowd", actor=None)


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def items_file(count, **fields):
    return json_lines(
        {"id": f"q{n}", "question": f"Question {n}?", "answer": f"Answer {n}.", **fields} for n in range(count)
    )


def load(project, *, items=None, labels=None, **options):
    files = {
        name: source(text, f"{name}.csv") for name, text in [("items", items), ("labels", labels)] if text is not None
    }
    return " ".join(import_files(project=project, actor=None, **files, **options))


def labels_file(criterion="accuracy", **raters):
    """One string per rater, with a character per item: a label, `.` for none, `!` for a failure, `x` for does not apply."""
    states = {"!": "failed", "x": "not_applicable"}
    rows = [
        f"q{n},{criterion},{rater},{'judge' if rater.startswith('judge') else 'human'},"
        + (f",{states[label]}" if label in states else f"{label},")
        for rater, labels in raters.items()
        for n, label in enumerate(labels)
        if label != "."
    ]
    return "\n".join(["item,criterion,rater,kind,label,state", *rows])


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


def answer_form(page, *levels, reason=""):
    """What a browser would send from this labelling page, with these positions picked."""
    criteria = dict.fromkeys(re.findall(r'name="level-(\d+)"', page))
    form = {"assignment": re.search(r'name="assignment" value="(\d+)"', page)[1]}
    for criterion, level in zip(criteria, levels, strict=False):
        form |= {f"level-{criterion}": level, f"reason-{criterion}": reason}
    return form
