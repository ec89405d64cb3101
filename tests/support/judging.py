"""For the tests of judges: projects whose right answers are known, and doing a job to its end."""

import random
import re

from annotation.jobs.queue import work_on
from annotation.models import Job
from judges.runs.actions import work_on_run
from tests.support.making import load, make_project
from tests.support.samples import json_lines

BINARY = "criteria: [{key: accuracy, scale: nominal, levels: [{label: bad}, {label: good, passes: true}]}]"


def finish(started):
    while started and started[0].is_running:
        work_on_run(started[0])
        started[0].refresh_from_db()
    return started and started[0]


def work_off():
    """What a worker would do with the jobs that pages have left."""
    while job := Job.objects.first():
        work_on(job.pk)


def number_of(request):
    """Of the item that is being judged, and not of an example."""
    return int(re.findall(r"Answer (\d+)\b", request.user)[-1])


def is_good(number):
    return random.Random(number).random() < 0.5


def truth(number):
    return "good" if is_good(number) else "bad"


def labelled_files(train, validation, test, **fields):
    """An answer is good if it has a zebra. Each text, id and rationale names its split. Each field is a function."""
    items, labels = [], []
    for n, split in enumerate(["train"] * train + ["validation"] * validation + ["test"] * test):
        key, answer = f"{split}-id-{n}", f"Answer {n} is a {split}-text with a {'zebra' if is_good(n) else 'horse'}."
        items.append({"id": key, "split": split, "answer": answer} | {name: value(n) for name, value in fields.items()})
        said = {
            "item": key,
            "criterion": "accuracy",
            "label": truth(n),
            "rationale": f"A {split}-reason: the zebra rule.",
        }
        labels += [said | {"rater": person} for person in "abc"]
    return json_lines(items), json_lines(labels)


def labelled_project(train=20, validation=36, test=40, **fields):
    project, (items, labels) = make_project(rubric=BINARY), labelled_files(train, validation, test, **fields)
    load(project, items=items, labels=labels, metadata=",".join(fields))
    return project
