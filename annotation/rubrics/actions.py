from collections.abc import Mapping

from django.db import transaction
from django.utils.text import Truncator

from annotation.errors import Refusal
from annotation.files.documents import check_document
from annotation.items.presentation import present
from annotation.items.queries import check_pairs, shown_fields
from annotation.models import CriterionVersion, Item, Project, Round, RubricVersion, Ruling, User
from annotation.projects.writing import lock, log
from annotation.rounds.models import MAY_HAND_OUT
from annotation.rubrics.changes import Change, compare_rubrics
from annotation.rubrics.queries import current_criteria, rubric_at
from annotation.rubrics.schema import LONGEST_EXAMPLE, CriterionSpec, Rubric
from annotation.text import storable


def needs_decision(project: Project, changes: list[Change]) -> list[Change]:
    """The changes for which a lead has to say whether the meaning is kept: none until labelling has begun."""
    in_use = project.batches.exists() or Ruling.objects.filter(version__criterion__project=project).exists()
    return [change for change in changes if change.may_keep_meaning and in_use]


@transaction.atomic
def set_rubric(
    *,
    project: Project,
    rubric: Rubric,
    actor: User | None,
    same_meaning: Mapping[str, bool] | None = None,
    based_on: int | None = None,
    note: str = "",
) -> RubricVersion | None:
    """Make a new version, unless nothing differs. `same_meaning` has the lead's word on each edited criterion."""
    lock(project)
    project.refresh_from_db(fields=["rubric"])
    old, same_meaning = rubric_at(project) if project.rubric else None, same_meaning or {}
    if rubric == old:
        return None
    if based_on not in (None, project.rubric):
        raise Refusal(f"Someone saved version {project.rubric} while you were editing version {based_on}.")
    changes = compare_rubrics(old, rubric).criteria
    if undecided := [change.key for change in needs_decision(project, changes) if change.key not in same_meaning]:
        raise Refusal(f"Say whether the edit changes the meaning of: {', '.join(undecided)}.")

    project.rubric += 1
    project.title, project.guidelines = rubric.title or project.slug, rubric.guidelines
    project.save(update_fields=["rubric", "title", "guidelines"])
    before, changed = {x.key: x for x in current_criteria(project)}, {change.key: change for change in changes}
    CriterionVersion.objects.filter(pk__in=[before[key].pk for key in changed if key in before]).update(
        until=project.rubric
    )
    for position, spec in enumerate(rubric.criteria):
        project.criteria.update_or_create(key=spec.key, defaults={"position": position})
        if change := changed.get(spec.key):
            kept = change.may_keep_meaning and same_meaning.get(spec.key, True)
            _add_version(project, spec, pool=before[spec.key].pool if kept else 0)
    for round in project.rounds.exclude(state=Round.State.CLOSED).filter(MAY_HAND_OUT):
        check_round_fits(round, advice="Close it first.")
    log(project, actor, "rubric", f"Saved version {project.rubric} of the rubric. {note}".strip())
    return project.rubric_versions.create(
        number=project.rubric, document=rubric.as_document(), note=storable(note), author=actor
    )


def check_round_fits(round: Round, *, advice: str) -> None:
    """A round that is under way must find its criteria in the rubric, and their pairs among the shown fields."""
    criteria = {version.criterion_id: version for version in current_criteria(round.project)}
    if not criteria.keys() >= set(round.criteria):
        raise Refusal(f"The round {round.name} asks for a criterion that the rubric would not have. {advice}")
    check_pairs(round.project, [criteria[pk] for pk in round.criteria or criteria])


@transaction.atomic
def add_example(*, ruling: Ruling, actor: User) -> None:
    """Make a ruled item a worked example of its level. That explains the level, and does not change its meaning."""
    item, project, key = ruling.item, ruling.item.project, ruling.version.key
    lock(project)
    project.refresh_from_db()
    ruling.refresh_from_db()
    version = next((x for x in current_criteria(project) if x.pool == ruling.version.pool), None)
    if version is None or not ruling.stands or ruling.level is None or not version.picked(ruling.level):
        raise Refusal("Only a level that was ruled, and still stands, can get an example.")
    parts = present(item, shown_fields(project), pair=version.compare)
    if not parts:
        raise Refusal("This item has no text to show as an example.")
    room = LONGEST_EXAMPLE // len(parts) - 4
    text = "\n\n".join(Truncator(f"{part.heading}: {part.plain}").chars(max(room, 1)) for part in parts)
    example = {"text": text, "why": ruling.reason, "item": item.key, "people_only": item.split == Item.Split.TEST}
    document = rubric_at(project).as_document()
    levels = next(spec for spec in document["criteria"] if spec["key"] == key)["levels"]
    for level, spec in zip(version.levels, levels, strict=True):
        others = [x for x in spec.get("examples", []) if x.get("item") != item.key]
        spec["examples"] = others + [example] * (level in version.picked(ruling.level))
    rubric, note = check_document(document, Rubric), f"Added an example to {version.name}."
    set_rubric(project=project, rubric=rubric, actor=actor, same_meaning={key: True}, note=note)


def version_of(spec: CriterionSpec) -> CriterionVersion:
    """Not yet saved, which is enough for a preview."""
    return CriterionVersion(
        name=spec.title,
        question=spec.question,
        scale=spec.scale,
        level_specs=[level.model_dump(exclude_defaults=True) for level in spec.levels],
        compare=spec.compare,
        needs_rationale=spec.rationale == "required",
    )


def _add_version(project: Project, spec: CriterionSpec, *, pool: int) -> None:
    version = version_of(spec)
    version.criterion, version.since = project.criteria.get(key=spec.key), project.rubric
    version.save()
    version.pool = pool or version.pk
    version.save(update_fields=["pool"])
