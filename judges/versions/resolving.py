"""A judge's file, checked against its project, with what it left open filled in."""

from annotation.errors import Refusal, quoted
from annotation.models import CriterionVersion, Project
from annotation.rubrics.queries import scored_criteria
from judges.connections.actions import connection_named
from judges.llm.memory import LOCAL
from judges.methods.checks import outcome_levels
from judges.methods.embedding import check_embeddings
from judges.models import JudgeVersion
from judges.sealing import references, taught_items
from judges.versions.queries import judge_named
from judges.versions.schema import KINDS, CascadeSpec, ChecksSpec, Example, JudgeSpec, Lesson, LlmSpec, SimilaritySpec


def draft(project: Project, spec: JudgeSpec) -> JudgeVersion:
    """A version that is not saved. It can be shown and tried."""
    criteria = _criteria(project, spec)
    named = getattr(spec, "connection", "")
    connection = connection_named(named) if named or isinstance(spec, LlmSpec) else None
    config = spec.model_dump(exclude={"name", "connection"}) | {"criteria": [version.key for version in criteria]}
    match spec:
        case LlmSpec():
            lessons = _lessons(project, spec, criteria)
            config["lessons"] = [lesson.model_dump() for lesson in lessons]
            for lesson in lessons:
                if lesson.memory and lesson.embeddings:
                    check_embeddings(None if lesson.embeddings == LOCAL else connection)
        case ChecksSpec():
            _check_fields(project, spec.field, spec.equals_field)
            levels = (criteria[0].in_files(level) for level in outcome_levels(spec, criteria[0]))
            config |= dict(zip(["if_passed", "if_failed"], levels, strict=True))
        case SimilaritySpec():
            _check_fields(project, spec.field, spec.reference)
            check_embeddings(connection)
        case CascadeSpec():
            config["stages"] = _stages(project, spec, criteria[0])
    return JudgeVersion(project=project, name=spec.name, connection=connection, config=config)


def _criteria(project: Project, spec: JudgeSpec) -> list[CriterionVersion]:
    known = scored_criteria(project)
    keys = [version.key for version in known]
    if unknown := [key for key in spec.criteria if key not in keys]:
        raise Refusal(f"{quoted(unknown[0])} is not a criterion of the rubric, which has: {', '.join(keys)}.")
    criteria = [version for version in known if version.key in (spec.criteria or keys)]
    if not isinstance(spec, LlmSpec) and len(criteria) > 1:
        raise Refusal(f"A judge of the kind {spec.kind} scores one criterion. Name one of: {', '.join(keys)}.")
    if isinstance(spec, ChecksSpec | SimilaritySpec) and (criteria[0].compare or criteria[0].is_multi):
        raise Refusal(f"A judge of the kind {spec.kind} cannot score {criteria[0].key}, a {criteria[0].scale} scale.")
    return criteria


def _check_fields(project: Project, field: str, other: str) -> None:
    """A judge may be added before the items are."""
    known = list(project.fields.values_list("name", flat=True))
    if known and (unknown := [name for name in (field, other) if name and name not in known]):
        raise Refusal(f"The items have no field named {quoted(unknown[0])}. They have: {', '.join(known)}.")
    if field == other:
        raise Refusal(f"{quoted(field)} would be compared with itself.")


def _lessons(project: Project, spec: LlmSpec, criteria: list[CriterionVersion]) -> list[Lesson]:
    named = [lesson.criterion for lesson in spec.lessons]
    for key in named:
        if key not in [version.key for version in criteria] or named.count(key) > 1:
            raise Refusal(f"A lesson is about {quoted(key)}, which the judge does not score or has another lesson on.")
    lessons = [(spec.lesson(version.key), version) for version in criteria]
    return [_with_labels(project, lesson, version) for lesson, version in lessons if not lesson.is_empty]


def _with_labels(project: Project, lesson: Lesson, criterion: CriterionVersion) -> Lesson:
    items = taught_items(project, lesson.items)
    given = references(project, criterion, [item.pk for item in items.values()])

    def filled(example: Example) -> Example:
        level = criterion.answer_named(example.label) if example.label else given.get(items[example.item].pk)
        if level is None:
            raise Refusal(f"People have not settled {quoted(example.item)} on {criterion.key}. Give its `label`.")
        return example.model_copy(update={"label": criterion.in_files(level)})

    return lesson.model_copy(update={name: list(map(filled, getattr(lesson, name))) for name in ("examples", "memory")})


def _stages(project: Project, spec: CascadeSpec, criterion: CriterionVersion) -> list[dict[str, object]]:
    """Passing some checks does not make an answer good, so checks before the last stage settle only their fails."""
    stages, kinds = [], list[str]()
    for place, stage in enumerate(spec.stages, 1):
        judge = judge_named(project, stage.judge, stage.version)
        if judge.kind == "cascade" or criterion.key not in judge.spec.criteria:
            raise Refusal(f"{judge.name} cannot be a stage: it is a cascade, or does not score {criterion.key}.")
        if kinds and list(KINDS).index(judge.kind) < list(KINDS).index(kinds[-1]):
            raise Refusal(f"{judge.name} comes too late. Put the cheapest first: checks, then similarity, then an LLM.")
        kinds.append(judge.kind)
        settles = [criterion.in_files(criterion.answer_named(label)) for label in stage.settles]
        if not settles and isinstance(judge.spec, ChecksSpec) and place < len(spec.stages):
            settles = [judge.spec.if_failed]
        stages.append({"judge": judge.name, "version": judge.number, "settles": settles})
    return stages
