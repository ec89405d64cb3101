"""A level from how near an answer's embedding is to a reference's."""

from dataclasses import asdict
from operator import mul

from annotation.errors import Refusal, quoted
from annotation.labels.viewing import note_comparison
from annotation.models import CriterionVersion, Item
from judges.methods.embedding import Embedder, embedder
from judges.methods.judgement import Judgement, Scorer, text_of
from judges.methods.thresholds import Fit, fit_thresholds
from judges.models import Call, JudgeVersion
from judges.runs.session import Session
from judges.sealing import Labelled, labelled
from judges.versions.schema import SimilaritySpec

FEWEST_TO_FIT = 10
MOST_TO_FIT = 500
MIDDLE_BAND = "The similarity is in the middle band."


def items_to_fit(judge: JudgeVersion, criterion: CriterionVersion) -> list[Labelled]:
    found = labelled(judge.project, criterion, Item.Split.TRAIN, most=MOST_TO_FIT)
    _check_enough([each.level for each in found], criterion)
    return found


def similarity_scorer(session: Session, judge: JudgeVersion, spec: SimilaritySpec, on: CriterionVersion) -> Scorer:
    embed = embedder(session, judge.connection, spec.model)
    if judge.pk and judge.fitted_on and judge.fitted_on.pool != on.pool:
        raise Refusal(
            f"The thresholds of {judge.name} were fitted before {on.key} changed its meaning. Fit them again."
        )
    fit = Fit(**judge.fit) if judge.fit else _fit(session, judge, spec, on, embed)

    def score(item: Item, sample: str) -> Judgement:
        similarity, calls, error = _similarity(spec, item, embed)
        if similarity is None:
            return Judgement(None, error, calls)
        doubt = "" if fit.is_sure(similarity) else MIDDLE_BAND
        return Judgement(fit.level(similarity), f"Similarity {similarity:.3f}.", calls, doubt=doubt)

    return score


def _fit(session: Session, judge: JudgeVersion, spec: SimilaritySpec, on: CriterionVersion, embed: Embedder) -> Fit:
    train = items_to_fit(judge, on)
    session.recall([each.item for each in train], [judge.name])
    found = session.map(lambda each: _similarity(spec, each.item, embed)[0], train, at_once=spec.concurrency)
    points = [(similarity, each.level) for similarity, each in zip(found, train, strict=True) if similarity is not None]
    _check_enough([level for _, level in points], on, f" that have both {spec.field} and {spec.reference}")
    fit = fit_thresholds(points, ordered=on.ordered, precision=spec.precision / 100)
    note_comparison([on])
    JudgeVersion.objects.filter(pk=judge.pk, fitted_on=None).update(fit=asdict(fit), fitted_on=on)
    judge.refresh_from_db(fields=["fit", "fitted_on"])
    return Fit(**judge.fit or {})


def _check_enough(levels: list[int], criterion: CriterionVersion, which: str = "") -> None:
    if len(levels) < FEWEST_TO_FIT or len(set(levels)) < 2:
        raise Refusal(
            f"Thresholds are fitted on training items that people have labelled{which}. That takes {FEWEST_TO_FIT}, on "
            f"two levels or more, and {criterion.key} has {len(levels)}, on {len(set(levels))}."
        )


def _similarity(spec: SimilaritySpec, item: Item, embed: Embedder) -> tuple[float | None, tuple[Call, ...], str]:
    """The cosine, the calls, and why there is no cosine."""
    texts = {name: (text_of(item, name) or "").strip() for name in (spec.field, spec.reference)}
    if empty := [name for name, text in texts.items() if not text]:
        return None, (), f"The item has no text in {quoted(empty[0])}."
    found = embed(list(texts.values()), item)
    if not found.vectors:
        return None, found.calls, found.calls[0].error
    return round(sum(map(mul, *found.vectors)), 4), found.calls, ""
