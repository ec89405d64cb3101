"""Getting a judge's labels, and storing them with the calls that they rest on."""

from collections.abc import Iterator, Sequence

from django.db.models import F, QuerySet

from annotation.bulk import insert_rows
from annotation.items.queries import shown_fields
from annotation.labels.stamps import restamp
from annotation.models import Annotation, CriterionVersion, Item
from judges.methods.cascade import send_to_review
from judges.methods.judgement import Judgement
from judges.methods.scorers import scorer_for, threads_for
from judges.models import Call, JudgeVersion, Route, Run
from judges.runs.planning import Wanted, items_in, still_wanted
from judges.runs.session import ROWS_AT_ONCE, Session
from judges.sealing import validation_items
from judges.versions.actions import is_outdated
from judges.versions.queries import criteria_of, stages_of
from judges.versions.schema import CascadeSpec


def label_all(session: Session, judge: JudgeVersion) -> str:
    run = session.run
    items = items_in(run.project, run.scope).filter(pk__range=(run.reached, run.last_item))
    label(session, judge, criteria_of(judge), items)
    review = isinstance(judge.spec, CascadeSpec) and send_to_review(judge, judge.spec, run.started_by)
    return f"What it left went to people, in the round {review.name}." if review else ""


def validate(session: Session, judge: JudgeVersion, criteria: Sequence[CriterionVersion] = ()) -> str:
    """Label the validation items by this version and by its parent, so that the two can be compared."""
    for criterion in criteria or criteria_of(judge):
        label_validation_items(session, judge, criterion)
        if (parent := judge.parent) and criterion.key in parent.spec.criteria and not is_outdated(parent):
            label_validation_items(session, parent, criterion)
    return ""


def label_validation_items(session: Session, judge: JudgeVersion, criterion: CriterionVersion) -> None:
    chosen = [each.item.pk for each in validation_items(judge.project, criterion)]
    label(session, judge, [criterion], judge.project.items.filter(pk__in=chosen))


def label(session: Session, judge: JudgeVersion, criteria: list[CriterionVersion], items: QuerySet[Item]) -> None:
    if not judge.fields:
        judge.fields = shown_fields(judge.project)
        judge.save(update_fields=["fields"])
    scorers = {criterion: scorer_for(session, judge, criterion, judge.fields) for criterion in criteria}
    names, unfinished = [each.name for each in [judge, *stages_of(judge)]], set[Wanted]()

    def tasks() -> Iterator[Wanted]:
        for wanted in still_wanted(session.run, judge, criteria, items, lambda page: session.recall(page, names)):
            unfinished.add(wanted)
            yield wanted

    def store(results: list[tuple[Wanted, Judgement]]) -> None:
        if results:
            _store(session.run, judge, results)
        unfinished.difference_update(wanted for wanted, _ in results)
        if results and session.run.purpose == Run.Purpose.LABELS:
            session.row.update(reached=min(wanted.item.pk for wanted in [*unfinished, results[0][0]]))

    session.each(tasks(), lambda x: scorers[x.criterion](x.item, str(x.replicate)), store, at_once=threads_for(judge))


def _store(run: Run, judge: JudgeVersion, results: list[tuple[Wanted, Judgement]]) -> None:
    if replaced := [wanted.replaces for wanted, _ in results if wanted.replaces]:
        Annotation.objects.filter(pk__in=replaced).update(counts=False, replaced=True)
    labels = [
        Annotation(
            item_id=wanted.item.pk,
            version_id=wanted.criterion.pk,
            rater_id=judge.rater_id,
            batch_id=run.batch_id or 0,
            replicate=wanted.replicate,
            state=Annotation.State.FAILED if judgement.level is None else Annotation.State.SCORED,
            level=judgement.level,
            rationale=judgement.rationale,
        )
        for wanted, judgement in results
    ]
    Annotation.objects.bulk_create(labels, batch_size=ROWS_AT_ONCE)
    judged = [(label.pk, judgement) for label, (_, judgement) in zip(labels, results, strict=True)]
    links = {(pk, call.pk) for pk, judgement in judged for call in judgement.calls}
    insert_rows(Call.labels.through, ("annotation_id", "call_id"), links)
    Route.objects.bulk_create(Route(label_id=pk, stage=x.route[0], doubts=x.route[1]) for pk, x in judged if x.route)
    count_results(run, [judgement for _, judgement in results])
    restamp(run.project_id)


def count_results(run: Run, judgements: list[Judgement]) -> None:
    failed = sum(judgement.level is None for judgement in judgements)
    Run.objects.filter(pk=run.pk).update(
        scored=F("scored") + len(judgements) - failed,
        failed=F("failed") + failed,
        inconsistent=F("inconsistent") + sum(judgement.inconsistent for judgement in judgements),
    )
