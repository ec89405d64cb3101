"""Builds the demo through the same actions that the pages use."""

import json

from django.db import transaction

from anchorline.demo.judges import simulate_judges
from anchorline.demo.pairs import build_pairs
from anchorline.demo.people import simulate_people
from anchorline.demo.simulation import ANSWER_KEY, ITEMS, read_rubric
from annotation.files.actions import import_files
from annotation.files.source import Source
from annotation.items.actions import choose_shown_fields
from annotation.items.queries import shown_fields
from annotation.models import Link, Project, Role
from annotation.people.actions import create_account, create_link, set_role
from annotation.projects.actions import create_project


def build_demo(model_url: str) -> str:
    """Return the path of a link that signs in to it."""
    with transaction.atomic():
        lead = create_account(name="simulated-lead", password=None)
        rubric = read_rubric("rubric.yaml")
        project = create_project(slug="demo", rubric=rubric, expertise=Project.Expertise.SKILLED, actor=lead)
        lines = (json.dumps({name: x for name, x in item.items() if name not in ANSWER_KEY}) for item in ITEMS)
        import_files(
            project=project, actor=lead, items=Source("items.jsonl", "\n".join(lines)), metadata="topic,system"
        )
        choose_shown_fields(project=project, shown=shown_fields(project), systems={"system": "answer"}, actor=lead)
        simulate_people(project, lead)
    simulate_judges(project, lead, model_url)
    visitor = create_account(name="demo", password=None, admin=True)
    for each in (project, build_pairs(lead)):
        set_role(project=each, user=visitor, role=Role.LEAD, actor=lead)
    return create_link(Link.Purpose.SIGN_IN, project=project, user=visitor)
