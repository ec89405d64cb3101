"""Which of the items that people labelled are a sample of all items, and of what design."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Exists, OuterRef, Q

from annotation.bulk import chunks
from annotation.items.grouping import default_split
from annotation.kept import Shelf
from annotation.models import Annotation, Assignment, Batch, CriterionVersion, Project, Round
from metrics.fetching import fetch_ints
from metrics.items import Items, field_values
from metrics.labels import Labels, shelf_of
from metrics.loading import load_labels
from metrics.models import Sampling
from metrics.stats.data import ABSENT, Bools, Ints, distinct

NEARLY_EVEN = 1.25  # Strata drawn at rates this close need no weights.


@dataclass
class Sample:
    """Each array has an entry per item."""

    by_chance: Bools  # drawn at random within its stratum, and answered for that reason
    strata: Ints
    apart: Ints  # from 1, the earlier source that kept the item out of the draw; else 0
    by_class: dict[int, Bools] = field(default_factory=dict)  # by criterion id: chosen for their true class on it
    used: list[Batch] = field(default_factory=list)
    refused: list[Batch] = field(default_factory=list)
    imports: list[Batch] = field(default_factory=list)
    grown: bool = False  # items were added after the last draw
    unreached: bool = False  # items that were picked before it have no answers

    @classmethod
    def empty(cls, size: int) -> "Sample":
        return cls(np.zeros(size, dtype=np.bool_), *np.zeros((2, size), dtype=np.int64))

    def add(self, batch: Batch, answered: Bools, strata: Ints) -> None:
        self.strata = distinct(self.strata * (np.ptp(strata) + 1) + strata - strata.min())[1]
        self.by_chance |= answered
        self.used.append(batch)

    def set_apart(self, taken: Bools, answered: Bools) -> None:
        """Items that a draw could not reach are a stratum of their own, for which those that were answered speak."""
        taken = taken & (self.apart == 0)
        if (taken & answered).any():
            self.apart[taken] = self.apart.max() + 1
            self.by_chance |= taken & answered
        else:
            self.unreached |= bool(taken.any())


def sample_of(project: Project, loaded: Sequence[Labels]) -> Sample:
    items = loaded[0].items
    if not len(items.ids):
        return Sample.empty(0)
    files = _files(project, loaded)
    sample = _from_rounds(project, loaded, files)
    for batch, chosen in files:
        _add_file(project, items, sample, batch, chosen)
    sample.strata = distinct(np.where(sample.apart > 0, sample.strata.max() + sample.apart, sample.strata))[1]
    return sample


def uneven_sources(project: Project) -> list[str]:
    """The rounds and files whose items are known not to be a plain random sample."""
    rounds = project.rounds.filter(purpose=Round.Purpose.GOLD, done__gt=0).select_related("batch")
    files = project.batches.filter(sampling__isnull=False).exclude(sampling__method=Sampling.Method.RANDOM)
    uneven = [x.name for x in rounds if x.draw["method"] != "relabel" and not (_by_chance(x) and _is_even(x))]
    return uneven + [batch.name for batch in files]


def splits_were_given(project: Project) -> bool:
    """Those from a file may follow the items' content. Those from the hash cannot."""
    splits = project.items.values_list("group", "split").iterator()
    return Shelf.of_items(project.pk).get("splits given", lambda: any(x != default_split(group) for group, x in splits))


def _from_rounds(project: Project, loaded: Sequence[Labels], files: list[tuple[Batch, Bools]]) -> Sample:
    """Random rounds add up until items are picked that later draws cannot reach.

    What is left is then no longer like the whole, so the later rounds begin a new sample, in which all that came
    before them speaks for itself alone. Each such sample is sound, and the largest is taken.
    """
    items, refused, drawn_before = loaded[0].items, [], 0
    samples, earlier, blocked = [Sample.empty(len(items.ids))], list[tuple[Bools, Bools]](), False
    unsampled = [(batch, chosen) for batch, chosen in files if _declared(batch) != Sampling.Method.RANDOM]
    for round in project.rounds.exclude(purpose=Round.Purpose.REVIEW).select_related("batch").order_by("pk"):
        draw, drawn_before = round.draw, drawn_before + round.size
        if round.is_calibration or draw["method"] == "relabel":
            continue
        answered, strata = _answered(round, loaded), _strata(project, items, round)
        taken = answered if round.is_closed else _entries(round, items)
        if strata is None:
            refused += [round.batch] * bool(answered.any())
            blocked |= bool(taken.any())
        elif answered.any():
            passed_over = [chosen for batch, chosen in unsampled if draw.get("labelled") and batch.pk < round.batch_id]
            if passed_over or (blocked and not draw["again"]):
                earlier += [(chosen, chosen) for chosen in passed_over]
                unsampled, blocked = unsampled[len(passed_over) :], False
                samples.append(Sample.empty(len(items.ids)))
                for source in earlier:
                    samples[-1].set_apart(*source)
            samples[-1].add(round.batch, answered, strata)
            within = np.count_nonzero(items.in_split(project, draw["split"])) if "split" in draw else len(items.ids)
            out_of_reach = draw.get("labelled", 0) + (drawn_before - round.size) * (not draw["again"])
            samples[-1].grown = within > draw["population"] + out_of_reach
        if strata is None or answered.any():
            earlier.append((taken, answered))
    sample = max(samples, key=lambda each: np.count_nonzero(each.by_chance & (each.apart == 0)))
    sample.refused = refused
    return sample


def _entries(round: Round, items: Items) -> Bools:
    return items.matching(("round", round.pk), round.entries.all(), "item")


def _answered(round: Round, loaded: Sequence[Labels]) -> Bools:
    """The items that this round got answers for on all of these criteria, by itself or through a relabelling."""
    items, criteria = loaded[0].items, [labels.version.criterion_id for labels in loaded]

    def work_out() -> Bools:
        answered: Bools = np.all([labels.answered_in(round.batch_id) for labels in loaded], axis=0)
        done = Assignment.objects.filter(seat__round=round, entry__isnull=False, done_at__isnull=False)
        relabelled = Q(
            batch__in=list(round.project.rounds.filter(draw__method="relabel").values_list("batch", flat=True))
        )
        # The labels that count show most of them. The rest may have labels that no longer do.
        labels = Annotation.objects.filter(
            Q(batch=round.batch_id) | relabelled & Exists(done.filter(item=OuterRef("item")))
        )
        for some in chunks(items.ids[_entries(round, items) & ~answered].tolist(), 5000):
            item, criterion = fetch_ints(labels.filter(item__in=some), "item", "version__criterion").T
            answered |= np.all([items.among(item[criterion == each]) for each in criteria], axis=0)
        return answered

    return shelf_of(loaded).get(("answered", round.pk), work_out)


def _by_chance(round: Round) -> bool:
    return round.draw["method"] in ("random", "stratified") and "filter" not in round.draw


def _is_even(round: Round) -> bool:
    rates = [each["drawn"] / each["population"] for each in round.draw.get("strata", {}).values()] or [1]
    return bool(max(rates) <= NEARLY_EVEN * min(rates))


def _strata(project: Project, items: Items, round: Round) -> Ints | None:
    """Each item's stratum, or None if the round is no sample of all items."""
    strata = _drawn_within(project, items, round) if _by_chance(round) else None
    if strata is None or "split" not in round.draw or not splits_were_given(project):
        return strata
    return np.where(items.in_split(project, round.draw["split"]), strata, strata.max() + 1)


def _drawn_within(project: Project, items: Items, round: Round) -> Ints | None:
    draw = round.draw
    if _is_even(round):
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


def _files(project: Project, loaded: Sequence[Labels]) -> list[tuple[Batch, Bools]]:
    """Each import of people's labels, with its items."""
    batches = project.batches.filter(kind=Batch.Kind.IMPORT).select_related("sampling").order_by("pk")
    found = ((batch, np.any([labels.answered_in(batch.pk) for labels in loaded], axis=0)) for batch in batches)
    return [(batch, chosen) for batch, chosen in found if chosen.any()]


def _declared(batch: Batch) -> str:
    return str(batch.sampling.method) if hasattr(batch, "sampling") else ""


def _add_file(project: Project, items: Items, sample: Sample, batch: Batch, chosen: Bools) -> None:
    sample.imports.append(batch)
    declared: Sampling | None = getattr(batch, "sampling", None)
    if declared is None:
        return
    method, strata = declared.method, None
    if method == Sampling.Method.CLASS:
        criterion = declared.criterion_id
        sample.by_class[criterion] = chosen | sample.by_class.get(criterion, False)
        return
    if method == Sampling.Method.VERDICT:
        strata = _said(project, items, declared.criterion.versions.order_by("pk").last(), declared.judge_id)
    if method == Sampling.Method.RANDOM or strata is not None:
        sample.add(batch, chosen, sample.strata if strata is None else strata)
    else:
        sample.refused.append(batch)
