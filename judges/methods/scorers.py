"""From a judge of any kind to the function that scores an item."""

from annotation.models import CriterionVersion
from judges.llm.judging import llm_judge
from judges.methods.cascade import Step, cascade_scorer
from judges.methods.checks import checks_scorer
from judges.methods.judgement import Scorer
from judges.methods.similarity import similarity_scorer
from judges.models import JudgeVersion
from judges.runs.session import Session
from judges.versions.queries import stages_of
from judges.versions.schema import CascadeSpec, ChecksSpec, SimilaritySpec


def scorer_for(session: Session, judge: JudgeVersion, criterion: CriterionVersion, fields: list[str]) -> Scorer:
    match judge.spec:
        case ChecksSpec() as spec:
            return checks_scorer(spec, criterion)
        case SimilaritySpec() as spec:
            return similarity_scorer(session, judge, spec, criterion)
        case CascadeSpec() as spec:
            steps = [
                Step(
                    stage.judge,
                    scorer_for(session, version, criterion, fields),
                    version.replications,
                    {criterion.answer_named(label) for label in stage.settles} or None,
                )
                for stage, version in zip(spec.stages, stages_of(judge), strict=True)
            ]
            return cascade_scorer(steps, criterion)
    return llm_judge(session, judge, criterion, fields).score


def threads_for(judge: JudgeVersion) -> int:
    """In a cascade, as many as its last stage that calls a model takes."""
    return next((x.config["concurrency"] for x in [judge, *stages_of(judge)[::-1]] if "concurrency" in x.config), 1)
