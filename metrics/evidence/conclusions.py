"""What a team went on to do with its verdicts: the scores of all items, and the judges that it approved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotation.models import Project, User
from metrics.approvals.staleness import standing_approvals
from metrics.evidence.pseudonyms import Names
from metrics.labels import Labels
from metrics.scores.choosing import best_first
from metrics.scores.rates import Rate, Scorer
from metrics.scores.sampling import sample_of


@dataclass(frozen=True)
class Score:
    criterion: str
    measure: str
    judge: str | None  # whose errors are corrected for
    sample: str  # see `Evidence.method`
    rate: Rate

    @property
    def is_share(self) -> bool:
        return self.measure == "pass rate"


def scores_of(project: Project, loaded: Sequence[Labels], viewer: User | None) -> Iterator[Score]:
    """The headline of each criterion's Scores page, as it first opens."""
    for labels in loaded:
        judge = next(iter(best_first(project, labels)), None)
        scorer = Scorer.of(project, viewer, labels, judge, sample_of(project, [labels]))
        passes = scorer.pass_rate()
        if rate := passes or scorer.mean():
            name = judge.rater.name if judge else None
            yield Score(labels.version.key, "pass rate" if passes else "mean", name, scorer.evidence.method, rate)


def approvals_of(project: Project, names: Names) -> Iterator[dict[str, object]]:
    for standing in standing_approvals(project):
        given = standing.approval
        yield {
            "judge": given.judge.rater.name,
            "criterion": given.criterion.key,
            "verdict": given.verdict,
            "by": names.account(given.given_by.username if given.given_by else ""),
            "at": given.given_at,
            "stale_because": standing.reasons,
        }
