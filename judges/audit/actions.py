import random
from collections.abc import Sequence

from django.db import transaction

from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import shown_fields
from annotation.kept import Shelf
from annotation.models import CriterionVersion, Item, User
from annotation.projects.writing import log
from judges.audit.cues import AUTHORS
from judges.audit.probing import variants_for
from judges.models import JudgeVersion, Run
from judges.runs.actions import UNLIMITED, Limits, Started, create_run, ready_to_run, resume_run, stopped_like, wake
from judges.runs.estimate import Usage, one_label
from judges.sealing import is_labelled, taught_groups, teachable
from judges.versions.queries import answer_field, criterion_of, llm_of
from judges.versions.tuned import taught_keys

USUAL_SIZE, LARGEST_SIZE = 50, 500


def audit_sample(judge: JudgeVersion, criterion: CriterionVersion, size: int) -> list[Item]:
    """One item of a group at most, so that they are independent. Labelled ones come first: more probes use them."""
    project = judge.project
    taught = taught_groups(project, taught_keys(judge, criterion) | criterion.example_items).values("pk")
    items = teachable(project).exclude(pk__in=taught).annotate(known=is_labelled(criterion))

    def draw() -> list[int]:
        rows, chosen = list(items.order_by("pk").values_list("pk", "group", "known")), dict[str, int]()
        random.Random(0).shuffle(rows)
        for pk, group, _ in sorted(rows, key=lambda row: not row[2]):
            chosen.setdefault(group, pk)
        return list(chosen.values())[:size]

    ids = Shelf.of_rulings(project.pk).get(("audit", judge.pk, criterion.pk, size), draw)
    return list(Item.objects.filter(pk__in=ids).order_by("pk"))


def estimate_audit(judge: JudgeVersion, criterion: CriterionVersion, size: int) -> tuple[int, Usage]:
    """The number of items, and what they take with the usual choices."""
    items, field = audit_sample(judge, criterion, size), answer_field(judge.project, criterion)
    readings = sum(len(variants_for(item, criterion, field, list(map(list, AUTHORS)))) for item in items)
    return len(items), one_label(judge, criterion, items) * readings


@transaction.atomic
def start_audit(
    *,
    judge: JudgeVersion,
    actor: User | None,
    criterion: str | None = None,
    size: int = USUAL_SIZE,
    field: str = "",
    by: str = "",
    authors: Sequence[Sequence[str]] = AUTHORS,
    limits: Limits = UNLIMITED,
    for_caller: bool = False,
) -> Started:
    """The cues go into `field`. `by` is a metadata field whose groups are set against each other."""
    llm_of(judge)
    judge = ready_to_run(judge, actor, limits)
    project, version = judge.project, criterion_of(judge, criterion)
    field, fields = field or answer_field(project, version), version.compare or shown_fields(project)
    if field not in fields:
        raise Refusal(f"The cues cannot go into {quoted(field)}. They can go into: {', '.join(fields)}.")
    if by and not project.fields.filter(name=by).exists():
        raise Refusal(f"The items have no field named {quoted(by)}.")
    if not 1 <= size <= LARGEST_SIZE:
        raise Refusal(f"An audit takes from 1 to {LARGEST_SIZE} items.")
    if not (items := audit_sample(judge, version, size)):
        raise Refusal(
            "An audit draws on items that are neither test items nor the judge's examples, and there are none."
        )
    pairs = [list(pair) for pair in authors]
    settings = {"items": [item.key for item in items], "field": field, "by": by, "authors": pairs}
    if (stopped := stopped_like(judge, Run.Purpose.AUDIT, settings)) and stopped.criterion == version:
        return resume_run(run=stopped, limits=limits, actor=actor, for_caller=for_caller)
    run = create_run(
        judge,
        actor,
        limits,
        purpose=Run.Purpose.AUDIT,
        criterion=version,
        settings=settings,
        total=sum(len(variants_for(item, version, field, pairs)) for item in items),
    )
    log(project, actor, "audit", f"Started a bias audit of {judge.name} on {counted(len(items), 'item')}.")
    return run, wake(run, for_caller=for_caller)
