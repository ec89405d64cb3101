"""Rubrics, files and forms for tests and benchmarks. Nothing here needs Django."""

import json
import re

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
SEVERAL = """\
criteria:
  - {key: faults, scale: multi, levels: [{label: false}, {label: rude}, {label: long, name: Too long}]}
  - {key: notes, scale: text}
"""


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def items_file(count, **fields):
    return json_lines(
        {"id": f"q{n}", "question": f"Question {n}?", "answer": f"Answer {n}.", **fields} for n in range(count)
    )


def labels_file(criterion="accuracy", **raters):
    """A string per rater, a character per item: a label, `.` for none, `!` for failed, `x` for does not apply."""
    states = {"!": "failed", "x": "not_applicable"}
    rows = [
        f"q{n},{criterion},{rater},{'judge' if rater.startswith('judge') else 'human'},"
        + (f",{states[label]}" if label in states else f"{label},")
        for rater, labels in raters.items()
        for n, label in enumerate(labels)
        if label != "."
    ]
    return "\n".join(["item,criterion,rater,kind,label,state", *rows])


def answer_form(page, *levels, reason=""):
    """What a browser would send from this labelling page, with these positions picked."""
    criteria = dict.fromkeys(re.findall(r'name="level-(\d+)"', page))
    form = dict(re.findall(r'name="(assignment|rubric|revision|changing)" value="(\d+)"', page))
    for criterion, level in zip(criteria, levels, strict=False):
        form |= {f"level-{criterion}": level, f"reason-{criterion}": reason}
    return form
