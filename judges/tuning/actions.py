from collections.abc import Sequence
from math import ceil

from django.db import transaction

from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import shown_fields
from annotation.labels.viewing import note_comparison
from annotation.models import Item, Round, User
from annotation.projects.writing import lock, log
from annotation.rounds.opening import Terms, open_round, unused_name
from annotation.rounds.unlabelled import draw_unlabelled, unlabelled_items
from judges.extras import require_extra
from judges.llm.memory import LOCAL, NEAREST
from judges.llm.prompt import Prompter
from judges.methods.embedding import check_embeddings
from judges.models import JudgeVersion, Run
from judges.runs.actions import (
    UNLIMITED,
    Limits,
    Started,
    create_run,
    ready_to_run,
    resume_run,
    start_run,
    stopped_like,
    wake,
)
from judges.runs.estimate import Usage, one_label
from judges.runs.planning import items_in
from judges.tuning import memalign
from judges.tuning.needs import METHODS, Material, Method, Origin, lacks
from judges.versions.actions import allow_look, save_judge
from judges.versions.queries import criteria_of, criterion_of, llm_of


def estimate_tuning(judge: JudgeVersion, materials: Sequence[Material], method: Method) -> Usage:
    """With the comparison of the new version and its parent. Examples make a call longer."""
    total, (spec, _) = Usage(), llm_of(judge)
    for material in materials:
        criterion, train, held = (
            material.criterion,
            material.train[: memalign.MOST_REMEMBERED],
            len(material.validation),
        )
        sample = [each.item for each in train[:20]] or list(judge.project.items.all()[:20])
        plain, taught = one_label(judge, criterion, sample), one_label(judge, criterion, sample, examples=NEAREST)
        writing = method.proposals
        if method.key == Origin.MEMALIGN:
            prompter = Prompter.of(judge.project, spec, criterion, shown_fields(judge.project))
            writing = len(list(memalign.batches(prompter, train)))
        new = plain if method.key in (Origin.COPRO, Origin.GEPA) else taught
        total += plain * (held * spec.replications) + new * (held * (spec.replications + method.rounds))
        total += one_label(judge, criterion, sample, examples=10) * writing
    return total


def usual_cap(estimate: Usage) -> int:
    return 10 * ceil(estimate.calls * 1.25 / 10) + 10


@transaction.atomic
def start_tuning(
    *,
    judge: JudgeVersion,
    method: str,
    actor: User | None,
    criteria: Sequence[str] = (),
    limits: Limits = UNLIMITED,
    writer: str = "",
    embeddings: str = "",
    for_caller: bool = False,
) -> Started:
    """With no criteria, all of the judge's. `writer` is the model that proposes instructions or guidelines."""
    (spec, connection), chosen = llm_of(judge), METHODS[method]
    if chosen.uses_dspy:
        require_extra("optimisers", chosen.name)
    if embeddings:
        check_embeddings(None if embeddings == LOCAL else connection)
    if limits.budget is not None and (
        unpriced := [x for x in (writer, embeddings) if x not in ("", LOCAL) and not connection.price_of(x)]
    ):
        raise Refusal(
            f"A budget needs the price of {quoted(unpriced[0])}. An administrator can add it to {connection}."
        )
    judge = ready_to_run(judge, actor, limits)
    versions = [criterion_of(judge, key) for key in dict.fromkeys(criteria)] or criteria_of(judge)
    materials = [Material.of(judge.project, version) for version in versions]
    if missing := [lack for material in materials for lack in lacks(judge.project, material, chosen)]:
        raise Refusal(
            " ".join(lack.why for lack in missing[:3]) + " The judge’s Tune page offers the round to label them."
        )
    cap = usual_cap(estimate_tuning(judge, materials, chosen)) if limits.max_calls is None else limits.max_calls
    settings = {
        "method": method,
        "criteria": [x.key for x in versions],
        "writer": writer or spec.model,
        "embeddings": embeddings,
        "broke_off": False,  # so that one that did is not taken up again
    }
    if stopped := stopped_like(judge, Run.Purpose.TUNING, settings):
        return resume_run(run=stopped, limits=Limits(limits.budget, cap), actor=actor, for_caller=for_caller)
    note_comparison(versions)
    settings["for_caller"] = for_caller
    run = create_run(judge, actor, Limits(limits.budget, cap), purpose=Run.Purpose.TUNING, settings=settings)
    log(judge.project, actor, "tuning", f"Started {chosen.name} on {judge.name}, with at most {counted(cap, 'call')}.")
    return run, wake(run, for_caller=for_caller)


@transaction.atomic
def open_round_for(*, judge: JudgeVersion, criterion: str, split: str, size: int, actor: User) -> Round:
    """A gold-set round in one split. It asks for reasons, which tuning learns from."""
    project, version = judge.project, criterion_of(judge, criterion)
    lock(project)
    if split not in Item.Split.values:
        raise Refusal(f"{quoted(split)} is not a split.")
    if not (free := unlabelled_items(project, version, split=split).count()):
        raise Refusal(f"Every {split} item is labelled or in a round already. Rule on the open ones, or import more.")
    draw = draw_unlabelled(project, version, min(size, free), split=split)
    terms = Terms(criteria=[version.key], needs_rationale=split == Item.Split.TRAIN)
    return open_round(project=project, name=unused_name(project, "For tuning"), draw=draw, terms=terms, actor=actor)


def remove_guideline(*, judge: JudgeVersion, criterion: str, place: int, actor: User) -> JudgeVersion:
    spec = llm_of(judge)[0]
    lesson = spec.lesson(criterion)
    if place >= len(lesson.guidelines):
        raise Refusal("That version has no such guideline.")
    kept = [guideline for at, guideline in enumerate(lesson.guidelines) if at != place]
    spec = spec.taught(lesson.model_copy(update={"guidelines": kept}))
    return save_judge(project=judge.project, spec=spec, actor=actor, parent=judge)


def forget_example(*, judge: JudgeVersion, criterion: str, item: str, actor: User) -> JudgeVersion:
    """A guideline goes with the last example that it rests on."""
    spec = llm_of(judge)[0]
    lesson = spec.lesson(criterion)
    changes: dict[str, object] = {
        name: [x for x in getattr(lesson, name) if x.item != item] for name in ("examples", "memory")
    }
    changes["guidelines"] = [
        x.model_copy(update={"items": [key for key in x.items if key != item]})
        for x in lesson.guidelines
        if x.items != [item]
    ]
    return save_judge(
        project=judge.project, spec=spec.taught(lesson.model_copy(update=changes)), actor=actor, parent=judge
    )


@transaction.atomic
def score_on_test(*, judge: JudgeVersion, actor: User | None, for_caller: bool = False) -> Started | None:
    """Get its labels on the test items that people have labelled, and let pages show how it did.

    Where it is not tuned, its verdict rests on the other labelled items too. Its parent's answers serve for those.
    """
    judge = ready_to_run(judge, actor, UNLIMITED)
    if not items_in(judge.project, Run.Scope.TEST).exists():
        raise Refusal("People have labelled no test item yet.")
    allow_look(judge, actor)
    return start_run(judge=judge, actor=actor, scope=Run.Scope.VERDICT, for_caller=for_caller)
