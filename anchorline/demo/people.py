"""The simulated people's part of the demo: calibration, a sharper rubric, gold-set rounds and rulings."""

import random
from collections.abc import Callable
from datetime import timedelta

from django.db.models import F

from anchorline.demo.simulation import BY_ID, PEOPLE, SimulatedRater
from annotation.labelling.actions import Answer, Sent, next_item, submit
from annotation.labelling.sheet import Sheet
from annotation.models import Assignment, Project, Role, Round, Ruling, User
from annotation.people.actions import create_account, set_role
from annotation.rounds import calibration
from annotation.rounds.actions import set_state
from annotation.rounds.drawing import draw_at_random
from annotation.rounds.opening import Terms, open_round
from annotation.rubrics.actions import add_example, set_rubric
from annotation.rubrics.queries import current_criteria, rubric_at
from annotation.rubrics.schema import Rubric
from annotation.rulings.actions import record_ruling
from metrics.disagreements.filters import Filters
from metrics.disagreements.queue import disagreements

SHARPER = "Names an action for them to take, but not how."
FLAGS = {"simulated-rater-a": "The extract does not say enough to settle this one.", "simulated-rater-c": ""}
Team = dict[User, SimulatedRater]


def simulate_people(project: Project, lead: User) -> None:
    """It ends with a round in which the visitor can be the first to label."""
    team = {create_account(name=person.name, password=None): person for person in PEOPLE}
    for account in team:
        set_role(project=project, user=account, role=Role.ANNOTATOR, actor=lead)
    _calibrate(project, lead, team)
    _gold_round(project, lead, "Gold set 1", 66, Terms(), seed=1)
    _label_all(project, team)
    _adjudicate(project, lead)
    _gold_round(project, lead, "Gold set 2", 8, Terms(overlap=2, policy=Round.Policy.ANOTHER, check_every=2), seed=2)
    _label_all(project, dict(list(team.items())[-1:]))


def _calibrate(project: Project, lead: User, team: Team) -> None:
    clear = [item["id"] for item in BY_ID.values() if not item["borderline"]]
    clear.sort(key=lambda key: sum(BY_ID[key]["intended"].values()))
    between = [item["id"] for item in BY_ID.values() if "next_steps" in item["borderline"]][:4]
    items = [project.items.get(key=key) for key in (clear[-1], clear[0], *between)]
    grades = [
        calibration.Grade(item, version, BY_ID[item.key]["intended"][version.key], BY_ID[item.key]["why"][version.key])
        for item in items
        for version in current_criteria(project)
    ]
    first = calibration.open_calibration(
        project=project, name="Calibration 1", items=items, grades=grades, terms=Terms(), actor=lead
    )
    _label_all(project, team)
    calibration.reveal(round=first, actor=lead)
    talk = [
        (next(iter(team)), "Does stating a rule count as pointing to an action?"),
        (lead, "No. I will reword “Vague”."),
    ]
    for author, text in talk:
        calibration.add_comment(round=first, item=items[2].pk, text=text, actor=author)
    document = rubric_at(project).as_document()
    document["criteria"][-1]["levels"][1]["anchor"] = SHARPER
    note = "In calibration, None and Vague were read in two ways."
    set_rubric(project=project, rubric=Rubric(**document), actor=lead, same_meaning={"next_steps": True}, note=note)
    second = calibration.vote_again(round=first, actor=lead)
    _label_all(project, team, persuaded=0.7)
    calibration.reveal(round=second, actor=lead)
    for round in (first, second):
        set_state(round=round, state=Round.State.CLOSED, actor=lead)
    add_example(ruling=items[2].rulings.get(version__criterion__key="next_steps"), actor=lead)
    project.refresh_from_db()


def _gold_round(project: Project, lead: User, name: str, size: int, terms: Terms, *, seed: int) -> None:
    open_round(project=project, name=name, draw=draw_at_random(project, size, seed=seed), terms=terms, actor=lead)


def _label_all(project: Project, team: Team, *, persuaded: float = 0) -> None:
    for account, person in team.items():
        assignment = next_item(project=project, user=account)
        while assignment:
            key = assignment.item.key
            rng = random.Random(f"{person.name} {key}")
            seconds = rng.uniform(20, 70)
            Assignment.objects.filter(pk=assignment.pk).update(given_at=F("given_at") - timedelta(seconds=seconds))
            doubtful = "accuracy" in BY_ID[key]["borderline"] and not assignment.seat.round.is_calibration
            sent = Sent(
                assignment.pk,
                seconds=seconds,
                flag=FLAGS.get(person.name) if doubtful and rng.random() < 0.25 else None,
            )
            answer = _answers(person, key, by_the_book=rng.random() < persuaded)
            assignment = submit(project=project, user=account, sent=sent, answer=answer)


def _answers(person: SimulatedRater, key: str, *, by_the_book: bool) -> Callable[[Sheet], dict[int, Answer]]:
    item = BY_ID[key]
    return lambda sheet: {
        x.pk: Answer(item["intended"][x.key], item["why"][x.key]) if by_the_book else Answer(*person.rate(item, x.key))
        for x in sheet.criteria
    }


def _adjudicate(project: Project, lead: User) -> None:
    versions = {version.pool: version for version in current_criteria(project)}
    for item_id, pool in disagreements(project, Filters(list(versions.values()))).open[1:12:2]:
        item, version = project.items.get(pk=item_id), versions[pool]
        written = BY_ID[item.key]
        cause = Ruling.Cause.UNCLEAR if version.key in written["borderline"] else Ruling.Cause.SLIP
        level, reason = written["intended"][version.key], written["why"][version.key]
        record_ruling(item=item, version=version, level=level, actor=lead, cause=cause, reason=reason, gold=True)
