"""Which of the items that people labelled are a sample of all items, and of what design."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.models import Annotation, Batch, CriterionVersion, Project, Rater, Round, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import scored_criteria
from metrics.item_fields import field_values
from metrics.labels import Items, Labels, fetch_ints, load_labels
from metrics.models import Sampling
from metrics.stats.data import ABSENT, Bools, Ints, distinct

NEARLY_EVEN = 1.25  # Strata drawn at rates this close need no weights.


@dataclass
class Sample:
    """Each array has an entry per item."""

    by_chance: Bools  # drawn at random within its stratum
    strata: Ints
    by_class: dict[int, Bools] = field(default_factory=dict)  # by criterion id: chosen for their true class on it
    used: list[Batch] = field(default_factory=list)
    refused: list[Batch] = field(default_factory=list)
    imports: list[Batch] = field(default_factory=list)
    passed_over: int = 0  # the last batch whose draw left out the items that earlier files had labelled
    outgrown: bool = False  # items were added after the last draw

    def cross(self, strata: Ints) -> None:
        self.strata = distinct(self.strata * (np.ptp(strata) + 1) + strata - strata.min())[1]

    def stand_alone(self, picked: Bools) -> None:
        """Items that a random draw could not reach, because they had been picked before it, speak for themselves."""
        self.cross(picked.astype(np.int64))
        self.by_chance |= picked


def sample_of(project: Project, loaded: Sequence[Labels]) -> Sample:
    items = loaded[0].items
    sample = Sample(np.zeros(len(items.ids), dtype=np.bool_), np.zeros(len(items.ids), dtype=np.int64))
    if len(items.ids):
        _add_rounds(project, items, sample)
        _add_imports(project, loaded, sample)
    return sample


def _add_rounds(project: Project, items: Items, sample: Sample) -> None:
    picked, taken = np.zeros_like(sample.by_chance), 0
    for round in project.rounds.exclude(purpose=Round.Purpose.REVIEW).select_related("batch").order_by("pk"):
        draw, earlier, taken = round.draw, taken, taken + round.size
        if round.is_calibration or draw["method"] == "relabel" or not round.done:
            continue
        drawn, strata = np.isin(items.ids, fetch_ints(round.entries.all(), "item")), _strata(project, items, round)
        if strata is None:
            picked |= drawn
            sample.refused.append(round.batch)
            continue
        if not sample.used and not draw["again"] and picked.any():
            sample.stand_alone(picked)
        sample.cross(strata)
        sample.by_chance |= drawn
        sample.used.append(round.batch)
        if draw.get("labelled"):
            sample.passed_over = round.batch_id
        within = project.items.filter(split=draw["split"]) if "split" in draw else project.items
        sample.outgrown = within.count() > draw["population"] + draw.get("labelled", 0) + earlier * (not draw["again"])


def _strata(project: Project, items: Items, round: Round) -> Ints | None:
    """Each item's stratum, or None if the round is no sample of all items."""
    draw = round.draw
    if draw["method"] not in ("random", "stratified") or "filter" in draw:
        return None
    rates = [each["drawn"] / each["population"] for each in draw.get("strata", {}).values()] or [1]
    if max(rates) <= NEARLY_EVEN * min(rates):
        return np.zeros(len(items.ids), dtype=np.int64)
    if "field" in draw["by"]:
        return field_values(project, items, [draw["by"]["field"]])[1].ravel()
    # The name has passed to a later version if the judge was edited since.
    then = project.judge_versions.filter(name=draw["by"]["judge"], created_at__lte=round.batch.created_at)
    judge = then.order_by("number").values_list("rater", flat=True).last()
    judge = judge or project.raters.filter(name=draw["by"]["judge"]).values_list("pk", flat=True).first()
    versions = CriterionVersion.objects.filter(criterion__project=project, criterion__key=draw["by"]["criterion"])
    said = _said(project, items, versions.filter(created_at__lte=round.batch.created_at).order_by("pk").last(), judge)
    unscored = draw["strata"].get("(not scored)", {}).get("population", 0)
    return said if said is not None and np.count_nonzero(said == ABSENT) >= unscored else None


def _said(project: Project, items: Items, version: CriterionVersion | None, judge: int | None) -> Ints | None:
    loaded = load_labels(project, [version] if version else [])
    return next((x.labels[: len(items.ids)] for each in loaded for x in each.judges if x.rater.pk == judge), None)


def _add_imports(project: Project, loaded: Sequence[Labels], sample: Sample) -> None:
    items = loaded[0].items
    batches = project.batches.filter(kind=Batch.Kind.IMPORT).select_related("sampling").order_by("pk")
    if not batches:
        return
    rows = np.vstack(
        [fetch_ints(x.stored().filter(batch__kind=Batch.Kind.IMPORT).distinct(), "batch", "item") for x in loaded]
    )
    for batch in batches:
        chosen, declared = np.isin(items.ids, rows[rows[:, 0] == batch.pk, 1]), getattr(batch, "sampling", None)
        if not chosen.any():
            continue
        sample.imports.append(batch)
        method, strata = declared and declared.method, None
        if batch.pk < sample.passed_over and method != Sampling.Method.RANDOM:
            sample.stand_alone(chosen)
            continue
        if declared and method == Sampling.Method.CLASS:
            sample.by_class[declared.criterion_id] = chosen | sample.by_class.get(declared.criterion_id, False)
            continue
        if declared and method == Sampling.Method.VERDICT:
            strata = _said(project, items, declared.criterion.versions.order_by("pk").last(), declared.judge_id)
        if method == Sampling.Method.RANDOM or strata is not None:
            sample.cross(sample.strata if strata is None else strata)
            sample.by_chance |= chosen
            sample.used.append(batch)
        elif declared:
            sample.refused.append(batch)


@transaction.atomic
def declare_sampling(*, project: Project, batch: int, method: str, criterion: str, judge: int, actor: User) -> None:
    lock(project)
    found = project.batches.filter(kind=Batch.Kind.IMPORT, pk=batch).first()
    version = next((each for each in scored_criteria(project) if each.key == criterion), None)
    if not found or not version:
        raise Refusal("The project has no such file of labels, or no such criterion.")
    if method not in Sampling.Method.values:
        raise Refusal(f"{quoted(method)} is not a way of sampling. Choose one from the list.")
    rater = (
        project.raters.filter(pk=judge, kind=Rater.Kind.JUDGE).first() if method == Sampling.Method.VERDICT else None
    )
    if (
        method == Sampling.Method.VERDICT
        and not Annotation.objects.filter(rater=rater, version__pool=version.pool).exists()
    ):
        raise Refusal(f"A sample within a judge’s levels needs a judge that has scored {version.name}.")
    terms = {"method": method, "criterion": version.criterion, "judge": rater}
    declared, _ = Sampling.objects.update_or_create(batch=found, defaults=terms)
    log(
        project,
        actor,
        "sampling",
        f"Declared how the items of {found.name} were chosen. {declared.get_method_display()}.",
    )
