"""An annotator's work, for a tool other than the labelling page. The same rules hold: it is handed out, and blind."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from rest_framework import serializers

from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import shown_fields
from annotation.labelling import actions
from annotation.labelling.form import questions
from annotation.labelling.queries import own_assignments, own_seats, why_waiting
from annotation.labelling.sheet import Sheet
from annotation.models import Assignment, CriterionVersion
from annotation.projects.access import LABELLERS
from annotation.projects.writing import lock
from annotation.rounds.reserving import at_daily_cap
from metrics.api.base import Endpoint, operation
from metrics.api.shapes import Shape, flag, optional, text, whole


class Option(Shape):
    label: Any = text()
    title = text()
    anchor = text()


class Question(Shape):
    criterion = text()
    question = text()
    scale = serializers.ChoiceField(CriterionVersion.Scale.values)
    needs_rationale = serializers.BooleanField()
    levels = Option(many=True)


class Part(Shape):
    name = text()
    value = serializers.JSONField()


class Task(Shape):
    assignment = whole(most=2**53)
    round = text()
    item = Part(
        many=True, help_text="A pair comes in a random order, and its first level means the one that comes first."
    )
    questions = Question(many=True)


class Work(Shape):
    task = Task(allow_null=True, help_text="It is held for you.")
    reasons = serializers.ListField(child=text(), help_text="Why there is none.")


class Answer(Shape):
    label: Any = optional("A level's label; several, parted by `;`; or a note.")
    not_applicable = flag()
    rationale = optional()


class Answers(Shape):
    assignment = whole(most=2**53)
    answers = serializers.DictField(child=Answer(), default=dict, help_text="By criterion, each with its `label`.")
    skip = flag("Leave the item to others.")
    change = flag("Correct an answer that you have given. The earlier one is kept.")
    flag = text("A note that asks a lead to look at the item.", required=False)


class Next(Endpoint):
    @operation("take_task", LABELLERS, gives=Work)
    def post(self) -> Any:
        """Get your next item."""
        return _work(self, actions.next_item(project=self.project, user=self.user))


class Answering(Endpoint):
    @operation("answer_task", LABELLERS, takes=Answers, gives=Work)
    @transaction.atomic
    def post(self, body: dict[str, Any]) -> Any:
        """Answer an item that you hold, and get the next."""
        project, user, sent = self.project, self.user, actions.Sent(body["assignment"], flag=body.get("flag"))
        lock(project)
        state = own_assignments(project, user).filter(pk=sent.assignment).values_list("state", flat=True).first()
        if state is None:
            raise Refusal(
                "You do not hold that item. Each goes to as many people as its round's overlap, through `next/`."
            )
        if state == Assignment.State.DONE and not body["change"]:
            raise Refusal(
                "You have answered that item, and a person counts once. To correct your answer, set `change`."
            )
        if body["skip"]:
            return _work(self, actions.skip(project=project, user=user, sent=sent))
        return _work(
            self, actions.submit(project=project, user=user, sent=sent, answer=lambda x: _read(x, body["answers"]))
        )


def _read(sheet: Sheet, given: dict[str, Any]) -> dict[int, actions.Answer]:
    asked, answers = {version.key: version for version in sheet.criteria}, {}
    for key, said in given.items():
        if not (version := asked.get(key)):
            raise Refusal(f"{quoted(key)} is not one of the criteria that were asked: {', '.join(asked)}.")
        label, rationale = said.get("label", ""), said.get("rationale", "")
        if said["not_applicable"] and label:
            raise Refusal(f"{key} has a label, and yet is said not to apply.")
        if version.is_note or said["not_applicable"]:
            answers[version.pk] = actions.Answer(None, label or rationale)
        elif label:
            answers[version.pk] = actions.Answer(sheet.as_shown(version, version.answer_named(label)), rationale)
    return answers


def _work(view: Endpoint, assignment: Assignment | None) -> dict[str, Any]:
    if assignment is None:
        return {"task": None, "reasons": list(_reasons(view)) or ["No round is open to you."]}
    sheet = Sheet.of(assignment, assignment.rubric)
    asked = [
        {"criterion": x.version.key, "question": x.version.question, "scale": x.version.scale}
        | {"needs_rationale": x.needs_rationale}
        | {
            "levels": [
                vars(option) | {"label": level.label} for option, level in zip(x.options, x.version.levels, strict=True)
            ]
        }
        for x in questions(sheet, {})
    ]
    item = sheet.parts(assignment.item, shown_fields(view.project))
    return {
        "task": {"assignment": assignment.pk, "round": assignment.seat.round.name, "item": item, "questions": asked},
        "reasons": [],
    }


def _reasons(view: Endpoint) -> Iterator[str]:
    if at_daily_cap(view.project, view.user):
        yield "You have reached today's cap on answers."
        return
    for seat in own_seats(view.project, view.user):
        round = seat.round
        if seat.active and not round.is_closed:
            full = f"{round.name} has no more for you: each item goes to {counted(round.overlap, 'rater')} at most."
            yield from list(why_waiting(seat, view.user)) or [full]
