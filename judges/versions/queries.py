from annotation.errors import Refusal, quoted
from annotation.items.presentation import Part
from annotation.items.queries import shown_fields
from annotation.models import CriterionVersion, Project
from annotation.rubrics.queries import scored_criteria
from judges.models import Connection, JudgeVersion
from judges.versions.schema import CascadeSpec, LlmSpec


def latest_versions(project: Project) -> dict[str, JudgeVersion]:
    versions = project.judge_versions.select_related("connection", "rater").order_by("name", "number")
    return {version.name: version for version in versions}


def judge_named(project: Project, name: str, number: int = 0) -> JudgeVersion:
    """Its latest version, unless a number is given."""
    judges = latest_versions(project)
    if name not in judges:
        known = f"Its judges are: {', '.join(judges)}." if judges else "Add one first."
        raise Refusal(f"The project {project.slug} has no judge named {quoted(name)} that it can run. {known}")
    if not 0 <= number <= judges[name].number:
        raise Refusal(f"{name} has no version {number}. Its latest is {judges[name].number}.")
    return project.judge_versions.get(name=name, number=number) if number else judges[name]


def criteria_of(judge: JudgeVersion) -> list[CriterionVersion]:
    return [version for version in scored_criteria(judge.project) if version.key in judge.spec.criteria]


def criterion_of(judge: JudgeVersion, key: str | None) -> CriterionVersion:
    """With no key, its first."""
    criteria = {version.key: version for version in criteria_of(judge)}
    if not criteria:
        raise Refusal(f"None of the criteria of {judge.name} is still in the rubric. Edit the judge.")
    if key and key not in criteria:
        raise Refusal(f"{judge.name} does not score {quoted(key)}. It scores: {', '.join(criteria)}.")
    return criteria[key or next(iter(criteria))]


def stages_of(judge: JudgeVersion) -> list[JudgeVersion]:
    """None, unless it is a cascade."""
    stages = judge.spec.stages if isinstance(judge.spec, CascadeSpec) else []
    return [judge.project.judge_versions.get(name=stage.judge, number=stage.version) for stage in stages]


def llm_of(judge: JudgeVersion) -> tuple[LlmSpec, Connection]:
    if not isinstance(judge.spec, LlmSpec) or judge.connection is None:
        raise Refusal(f"This is for an LLM judge, and {judge.name} is of the kind {judge.kind}.")
    return judge.spec, judge.connection


def answer_field(project: Project, criterion: CriterionVersion) -> str:
    """The field that is most likely the one being scored."""
    shown, written = shown_fields(project), project.fields.values_list("system_of", flat=True)
    answers = [name for name in shown if name in written] + [name for name in shown if Part(name, "").is_answer]
    return str([*criterion.compare, *answers, *shown[::-1], ""][0])
