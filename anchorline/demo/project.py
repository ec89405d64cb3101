"""Builds the demo through the same actions that the pages use."""

import json

from django.db import transaction

from anchorline.demo.simulation import ANSWER_KEY, FOLDER, ITEMS, JUDGES, PEOPLE, SimulatedRater
from annotation.files.actions import import_files
from annotation.files.documents import read_document
from annotation.files.source import Source
from annotation.jobs.queue import work_on
from annotation.labelling.actions import Answer, next_item, submit
from annotation.models import Link, Project, Role, Ruling, User
from annotation.people.actions import create_account, create_link, set_role
from annotation.projects.actions import create_project
from annotation.rounds.actions import open_round
from annotation.rubrics.queries import current_criteria
from annotation.rubrics.schema import Rubric
from annotation.rulings.actions import record_ruling
from judges.connections.actions import save_connection
from judges.runs.actions import start_run
from judges.versions.actions import save_judge
from judges.versions.schema import JudgeSpec
from metrics.disagreements.queue import disagreements

BY_ID = {item["id"]: item for item in ITEMS}


def build_demo(model_url: str) -> str:
    """Return the path of a link that signs in to it."""
    with transaction.atomic():
        lead = create_account(name="simulated-lead", password=None)
        rubric = read_document(Source("rubric.yaml", (FOLDER / "rubric.yaml").read_text(encoding="utf-8")), Rubric)
        project = create_project(slug="demo", rubric=rubric, expertise=Project.Expertise.SKILLED, actor=lead)
        lines = (json.dumps({name: x for name, x in item.items() if name not in ANSWER_KEY}) for item in ITEMS)
        import_files(
            project=project, actor=lead, items=Source("items.jsonl", "\n".join(lines)), metadata="topic,system"
        )
        _label(project, lead)
        _adjudicate(project, lead)
    _run_judges(project, lead, model_url)
    visitor = create_account(name="demo", password=None, admin=True)
    set_role(project=project, user=visitor, role=Role.LEAD, actor=lead)
    return create_link(Link.Purpose.SIGN_IN, project=project, user=visitor)


def _label(project: Project, lead: User) -> None:
    """One finished round, and one in which the visitor can be the first to label."""
    open_round(project=project, name="Gold set 1", size=70, overlap=3, actor=lead, seed=1)
    for person in PEOPLE:
        account = create_account(name=person.name, password=None)
        set_role(project=project, user=account, role=Role.ANNOTATOR, actor=lead)
        _label_all(project, account, person)
    open_round(project=project, name="Gold set 2", size=10, overlap=3, actor=lead, seed=2)


def _label_all(project: Project, account: User, person: SimulatedRater) -> None:
    criteria, assignment = current_criteria(project), next_item(project=project, user=account)
    while assignment:
        item = BY_ID[assignment.entry.item.key]
        answers = {version.pk: Answer(*person.rate(item, version.key)) for version in criteria}
        assignment = submit(
            project=project, user=account, assignment_id=assignment.pk, criteria=criteria, answers=answers
        )


def _adjudicate(project: Project, lead: User) -> None:
    versions = {version.pk: version for version in current_criteria(project)}
    for item_id, version_id in disagreements(project, list(versions.values()), with_judges=False).open[1:12:2]:
        item, version = project.items.get(pk=item_id), versions[version_id]
        written = BY_ID[item.key]
        cause = Ruling.Cause.UNCLEAR if version.key in written["borderline"] else Ruling.Cause.SLIP
        level, reason = written["intended"][version.key], written["why"][version.key]
        record_ruling(item=item, version=version, level=level, actor=lead, cause=cause, reason=reason)


def _run_judges(project: Project, lead: User, model_url: str) -> None:
    connection = save_connection(name="simulated", provider="openai", base_url=model_url)
    for simulated in JUDGES:
        spec = JudgeSpec(name=simulated.name, connection=connection.name, model=simulated.name)
        judge = save_judge(project=project, spec=spec, actor=lead)
        if simulated is not JUDGES[-1] and (started := start_run(judge=judge, actor=lead)):
            work_on(started[1].pk)
