from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.response import Response

from annotation.projects.access import LEADS, READERS
from judges import models
from judges.runs.actions import Limits, end_run, resume_run, start_run
from judges.versions.actions import allow_look, note_lessons_seen, save_judge
from judges.versions.queries import judge_named
from judges.versions.schema import KINDS, check_judge, read_judge
from metrics.api.base import Endpoint, operation
from metrics.api.documents import Document
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Shape, flag, text, whole

STATES, SCOPES = models.Run.State.values, models.Run.Scope.values


class Judge(Shape):
    id = whole(most=2**53)
    name = text()
    version = whole(source="number")
    rater = text("Its name in labels and reports: with `@` and its version, once there is a later one.")
    kind = serializers.ChoiceField(list(KINDS))
    origin = serializers.ChoiceField(models.JudgeVersion.Origin.values)
    connection = text(allow_null=True)
    config = serializers.DictField(help_text="The other keys of its judge file.")
    tested_at = serializers.DateTimeField(allow_null=True, help_text="When a lead asked to see it on the test items.")
    created_at = serializers.DateTimeField()


class JudgeQuery(Paged):
    name = text(required=False)


class NewJudge(Shape):
    judge = Document("judge", read_judge, check_judge)


class Run(Shape):
    id = whole(most=2**53)
    judge = text(source="judge.name", allow_null=True)
    version = whole(source="judge.number", allow_null=True)
    purpose = serializers.ChoiceField(models.Run.Purpose.values)
    scope = serializers.ChoiceField(SCOPES)
    state = serializers.ChoiceField(STATES)
    message = text("Why it stopped, or what it waits for.")
    total = whole("Labels to get.")
    scored = whole()
    failed = whole()
    sent = whole("Calls.")
    cost = serializers.FloatField(help_text="Dollars.")
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


class RunQuery(Paged):
    judge = text(required=False)
    state = serializers.ChoiceField(STATES, required=False)
    purpose = serializers.ChoiceField(models.Run.Purpose.values, required=False)


class Limited(Shape):
    budget = serializers.FloatField(min_value=0, max_value=10**9, required=False, help_text="Dollars.")
    max_calls = whole(least=1, required=False)


class NewRun(Limited):
    judge = text("Its name.")
    version = whole("The latest, unless this is given.", default=0)
    scope = serializers.ChoiceField(
        SCOPES, default="all", help_text="All but `all` take items that people have labelled."
    )
    retry_failed = flag()


class RunChange(Limited):
    state = serializers.ChoiceField([models.Run.State.STOPPED.value, models.Run.State.RUNNING.value])


class Judges(Endpoint):
    @operation("list_judges", READERS, query=JudgeQuery, gives=page_of(Judge))
    def get(self) -> Any:
        """List every version of the judges."""
        found = page(self, self.project.judge_versions.select_related("rater", "connection"), name="name")
        note_lessons_seen(self.user, found["results"])
        return found

    @operation("save_judge", LEADS, takes=NewJudge, gives=Judge)
    def post(self, body: dict[str, Any]) -> Any:
        """Add a judge, or a new version of one.

        A change that can alter no label makes no version.
        """
        saved = save_judge(project=self.project, spec=body["judge"], actor=self.user)
        note_lessons_seen(self.user, [saved])
        return saved


class Look(Endpoint):
    @operation("look_at_judge", LEADS, gives=None, status=204)
    def post(self, id: int) -> None:
        """Ask for a tuned version's verdict on the test items.

        Until then, the report holds it back. Each version is counted, and logged, as one look.
        """
        allow_look(get_object_or_404(self.project.judge_versions, pk=id), self.user)


class Runs(Endpoint):
    @operation("list_runs", READERS, query=RunQuery, gives=page_of(Run))
    def get(self) -> Any:
        """List runs."""
        return page(
            self, self.project.runs.select_related("judge"), judge="judge__name", state="state", purpose="purpose"
        )

    @operation("start_run", LEADS, takes=NewRun, gives={202: Run, 204: None})
    def post(self, body: dict[str, Any]) -> Any:
        """Run a judge on the labels that it lacks.

        Then get the run until it is no longer `running`. If no label is lacking, the reply is 204.
        """
        judge, limits = judge_named(self.project, body.pop("judge"), body.pop("version")), _limits(body)
        started = start_run(judge=judge, actor=self.user, limits=limits, **body)
        return Response(Run(started[0]).data, 202) if started else Response(status=204)


class OneRun(Endpoint):
    @operation("get_run", READERS, gives=Run)
    def get(self, id: int) -> Any:
        """Get a run's progress."""
        return get_object_or_404(self.project.runs, pk=id)

    @operation("change_run", LEADS, takes=RunChange, gives=Run)
    def patch(self, body: dict[str, Any], id: int) -> Any:
        """Stop a run, or go on with one.

        It keeps its limits, unless you give others. They are for the whole run.
        """
        run = get_object_or_404(self.project.runs, pk=id)
        if body["state"] == models.Run.State.STOPPED:
            end_run(run, why=f"Stopped by {self.user}.")
        else:
            resume_run(
                run=run, limits=_limits({"budget": run.budget, "max_calls": run.max_calls} | body), actor=self.user
            )
        return self.project.runs.get(pk=id)


def _limits(body: dict[str, Any]) -> Limits:
    return Limits(body.pop("budget", None), body.pop("max_calls", None))
