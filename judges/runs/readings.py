"""Runs that give readings and no labels: a trial of a draft, and a drift check. Audits store theirs here too."""

from collections.abc import Callable

from annotation.bulk import insert_rows
from annotation.items.queries import shown_fields
from annotation.models import CriterionVersion, Item
from judges.methods.judgement import Judgement
from judges.methods.scorers import scorer_for, threads_for
from judges.models import JudgeVersion, Reading, Run
from judges.runs.labelling import count_results
from judges.runs.session import Session
from judges.sealing import taught_items
from judges.versions.queries import stages_of
from judges.versions.resolving import draft
from judges.versions.schema import check_judge

Readings = dict[str, Judgement]  # by variant


def try_draft(session: Session) -> str:
    run = session.run
    judge = draft(run.project, check_judge(run.settings["judge"]))
    scorer = scorer_for(session, judge, criterion_read(run), shown_fields(run.project))
    items = list(taught_items(run.project, run.settings["items"]).values())
    session.recall(items, [judge.name, *(stage.name for stage in stages_of(judge))])
    take_readings(session, items, lambda item: {"": scorer(item, "1")}, at_once=threads_for(judge))
    return ""


def check_drift(session: Session, judge: JudgeVersion) -> str:
    """Each replicate is a variant, and is asked afresh."""
    run = session.run
    scorer = scorer_for(session, judge, criterion_read(run), judge.fields)
    items = list(run.project.items.filter(key__in=run.settings["items"]))
    session.recall(items)

    def read(item: Item) -> Readings:
        return {str(replicate): scorer(item, str(replicate)) for replicate in range(1, judge.replications + 1)}

    take_readings(session, items, read, at_once=threads_for(judge))
    return ""


def criterion_read(run: Run) -> CriterionVersion:
    assert run.criterion
    return run.criterion


def take_readings(session: Session, items: list[Item], read: Callable[[Item], Readings], *, at_once: int) -> None:
    run = session.run
    done = set(run.readings.values_list("item", flat=True))

    def store(results: list[tuple[Item, Readings]]) -> None:
        found = [(item, variant, said) for item, readings in results for variant, said in readings.items()]
        rows = Reading.objects.bulk_create(
            Reading(
                run=run,
                item=item,
                variant=variant,
                level=said.level,
                rationale=said.rationale,
                confidence=said.confidence,
                slots=said.slots,
            )
            for item, variant, said in found
        )
        links = {(row.pk, call.pk) for row, (_, _, said) in zip(rows, found, strict=True) for call in said.calls}
        insert_rows(Reading.calls.through, ("reading_id", "call_id"), links)
        count_results(run, [said for _, _, said in found])

    session.each((item for item in items if item.pk not in done), read, store, at_once=at_once)
