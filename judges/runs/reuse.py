"""The calls that a run need not make again."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Annotation
from judges.calls.models import COMPLETED
from judges.models import Call, Run
from judges.runs.models import LABELLING


def reusable_calls(run: Run, judges: Collection[str]) -> QuerySet[Call]:
    """Its own, and these judges' answers: in any version, in a trial, or as a stage of a cascade."""
    versions = run.project.judge_versions
    cascades = versions.filter(config__kind="cascade").values_list("name", "config")
    names = {*judges, *(name for name, config in cascades if any(x["judge"] in judges for x in config["stages"]))}
    theirs = Q(judge__name__in=names, purpose__in=LABELLING) | Q(settings__judge__name__in=names)
    later_afresh = versions.filter(name__in=judges, afresh=True, created_at__gt=OuterRef("started_at"))
    answers = Q(run__in=run.project.runs.filter(theirs).exclude(Exists(later_afresh)), outcome=Call.Outcome.ANSWERED)
    if run.retry_failed:  # A pair that flipped failed on two good answers, and would again.
        bad_call = Call.objects.filter(labels=OuterRef("pk")).exclude(outcome=Call.Outcome.ANSWERED)
        answers &= ~Q(Exists(Annotation.objects.filter(~Exists(bad_call), calls=OuterRef("pk"), state="failed")))
    return Call.objects.filter(Q(run=run, outcome__in=COMPLETED) | answers)
