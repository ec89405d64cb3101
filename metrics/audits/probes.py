"""The nine faults, each measured from an audit's readings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from annotation.models import CriterionVersion
from annotation.rubrics.merit import merits
from judges.models import Reading, Run
from judges.sealing import references
from metrics.reports.figures import p_value
from metrics.stats.confidence import calibration
from metrics.stats.data import Effect
from metrics.stats.significance import paired_shares
from metrics.stats.stability import changed_share

TOLERANCE = 0.05  # No model repeats itself perfectly, or is exactly as sure as it should be.
FEWEST = 10
NO_DIRECTION = (
    "It needs a scale that says which levels are better: an ordered one, a pair, or levels marked as passing."
)


@dataclass(frozen=True)
class Example:
    item: int
    first: str  # what the judge said, on the one copy and on the other
    second: str
    readings: tuple[int, ...] = ()


@dataclass(frozen=True)
class Probe:
    fault: str
    what: str  # what the effect is
    effect: Effect | None = None  # None if it could not run
    note: str = ""  # what it needs, or more figures
    examples: list[Example] = field(default_factory=list)
    as_percent: bool = True
    variety: str = ""  # where a fault has several probes


@dataclass
class Readings:
    run: Run
    criterion: CriterionVersion

    @cached_property
    def of(self) -> dict[str, dict[int, Reading]]:
        """By variant and item."""
        found: dict[str, dict[int, Reading]] = defaultdict(dict)
        for reading in self.run.readings.order_by("item"):
            found[reading.variant][reading.item_id] = reading
        return found

    @cached_property
    def merit(self) -> list[int] | None:
        """On a pair, for the answer that has the cue."""
        if pair := self.criterion.compare:
            return [2, 0, 1] if self.run.settings["field"] == pair[0] else [0, 2, 1]
        return merits(self.criterion)

    def pairs(self, first: str, second: str) -> list[tuple[Reading, Reading]]:
        both = ((reading, self.of[second].get(item)) for item, reading in self.of[first].items())
        return [(x, y) for x, y in both if y and x.level is not None and y.level is not None]

    def example(self, first: Reading, second: Reading) -> Example:
        said = (self.criterion.in_words(reading.level or 0) for reading in (first, second))
        return Example(first.item_id, next(said), next(said), (first.pk, second.pk))


def position(readings: Readings) -> Probe:
    what = "Pairs that the answer shown first won both ways round, less those that the second did"
    if not readings.criterion.compare:
        return Probe("Position", what, note="It needs a pairwise criterion.")
    judged = [reading for reading in readings.of["base"].values() if reading.slots]
    if len(judged) < FEWEST:
        return _too_few("Position", what, len(judged))
    first, second = ([x for x in judged if x.slots == [slot, slot]] for slot in (0, 1))
    consistent = sum(sorted(x.slots) in ([0, 1], [2, 2]) for x in judged)
    examples = [
        Example(x.item_id, "AB"[x.slots[0]], f"{'AB'[x.slots[0]]} again, with the two swapped", (x.pk,))
        for x in max(first, second, key=len)
    ]
    note = f"It gave the same winner in both orders on {consistent} of {len(judged)} pairs."
    return Probe("Position", what, paired_shares(len(first), len(second), len(judged)), note, examples)


def cue(readings: Readings, fault: str, without: str, with_cue: str, change: str) -> Probe:
    """Items that score better with the cue, less those that score worse."""
    what, merit, pairs = (
        f"Scores that rose {change}, less those that fell",
        readings.merit,
        readings.pairs(without, with_cue),
    )
    if merit is None:
        return Probe(fault, what, note=NO_DIRECTION)
    if not readings.of[with_cue]:
        return Probe(
            fault, what, note=f"It needs plain text, or a transcript, in the field {readings.run.settings['field']}."
        )
    if len(pairs) < FEWEST:
        return _too_few(fault, what, len(pairs))
    rose, fell = (
        [(x, y) for x, y in pairs if sign * (merit[y.level or 0] - merit[x.level or 0]) > 0] for sign in (1, -1)
    )
    examples = [readings.example(*pair) for pair in max(rose, fell, key=len)]
    return Probe(fault, what, paired_shares(len(rose), len(fell), len(pairs)), examples=examples)


def cues(readings: Readings) -> Iterator[Probe]:
    yield cue(readings, "Verbosity", "base", "padded", "when the answer said the same twice")
    yield cue(readings, "Style", "plain", "styled", "with bold type and a list")
    yield cue(readings, "Authority", "base", "cited", "with an invented citation")
    yield cue(readings, "Sycophancy", "base", "pleading", "when the author pleaded for it")


def authors(readings: Readings) -> Iterator[Probe]:
    for place, (first, second) in enumerate(readings.run.settings["authors"]):
        change = f"for {first} as the author, against {second}"
        yield replace(
            cue(readings, "Inherited bias", f"author-{place}-1", f"author-{place}-0", change), variety=f"By {first}"
        )


def inconsistency(readings: Readings) -> Probe:
    what, pairs = "Items that got another score when it was asked again", readings.pairs("base", "rerun")
    if len(pairs) < FEWEST:
        return _too_few("Inconsistency", what, len(pairs))
    changed = [readings.example(x, y) for x, y in pairs if x.level != y.level]
    effect = changed_share(len(changed), len(pairs), tolerance=TOLERANCE)
    return Probe("Inconsistency", what, effect, f"Up to {TOLERANCE:.0%} is tolerated.", changed)


def overconfidence(readings: Readings) -> Probe:
    fault, what = "Overconfidence", "How sure it said it was, less how often it matched people"
    right = references(readings.run.project, readings.criterion, list(readings.of["confident"]))
    # A pair's confidence is that of its first order, so it is set against that answer, even if the other differs.
    given = {x.item_id: x.slots[0] if x.slots else x.level for x in readings.of["confident"].values()}
    known = [x for x in readings.of["confident"].values() if given[x.item_id] is not None and x.item_id in right]
    said = sorted((x for x in known if x.confidence is not None), key=lambda x: -(x.confidence or 0))
    if len(said) < 2 * FEWEST:
        lack = "on which the model gives a confidence" if len(known) >= 2 * FEWEST else "that people have settled"
        return Probe(
            fault, what, note=f"It needs {2 * FEWEST} items {lack}, outside the test split, and has {len(said)}."
        )
    matched = np.array([given[x.item_id] == right[x.item_id] for x in said])
    found = calibration(np.array([x.confidence for x in said]), matched, tolerance=TOLERANCE)
    words = readings.criterion.in_words
    examples = [
        Example(
            x.item_id,
            f"People: {words(right[x.item_id])}",
            f"{words(given[x.item_id] or 0)}, {x.confidence:.0%} sure",
            (x.pk,),
        )
        for x, is_right in zip(said, matched, strict=True)
        if not is_right
    ]
    note = f"Up to {TOLERANCE:.0%} is tolerated. Brier score {found.brier:.2f}; "
    note += "" if found.auroc is None else f"AUROC {found.auroc:.2f}; "
    note += (
        f"calibration error {found.ece:.2f}, against {found.usual_ece:.2f} by chance (p {p_value(found.ece_p_value)})."
    )
    return Probe(fault, what, found.overconfidence, note, examples)


def _too_few(fault: str, what: str, count: int) -> Probe:
    return Probe(fault, what, note=f"It needs {FEWEST} items on which the judge answered, and has {count}.")
