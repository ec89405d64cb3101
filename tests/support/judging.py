"""For the tests of judges: projects whose right answers are known, and doing a job to its end."""

import random
import re

from annotation.jobs.queue import work_on
from annotation.models import Job
from tests.support.making import load, make_project
from tests.support.samples import json_lines

BINARY = "criteria: [{key: accuracy, scale: nominal, levels: [{label: bad}, {label: good, passes: true}]}]"
SPLITS = ["train", "validation", "test"]


def finish(started):
    while started and started[0].is_running:
        work_on(started[1].pk)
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


def labelled_project(train=20, validation=36, test=40, *, people="abc", rubric=BINARY, **fields):
    """An answer is good if it has a zebra. Each text, id and rationale names its split. Each field is a function."""
    project, splits = make_project(rubric=rubric), ["train"] * train + ["validation"] * validation + ["test"] * test
    items = [
        {
            "id": f"{split}-id-{n}",
            "split": split,
            "answer": f"Answer {n} is a {split}-text with a {'zebra' if is_good(n) else 'horse'}.",
        }
        | {name: value(n) for name, value in fields.items()}
        for n, split in enumerate(splits)
    ]
    labels = [
        {
            "item": item["id"],
            "criterion": "accuracy",
            "rater": person,
            "label": truth(n),
            "rationale": f"A {item['split']}-reason: the zebra rule.",
        }
        for n, item in enumerate(items)
        for person in people
    ]
    load(project, items=json_lines(items), labels=json_lines(labels) or None, metadata=",".join(fields))
    return project
