"""Whether a judge favours a group of items beyond what people see in them: its own model family's, or a language.

No copy can be made that differs in that alone, so people's scores stand in for the items' quality.
"""

from collections.abc import Iterator

import numpy as np

from annotation.errors import quoted
from annotation.rounds.drawing import NO_VALUE
from judges.llm.cautions import family
from judges.models import JudgeVersion
from judges.sealing import teachable
from metrics.audits.probes import NO_DIRECTION, Example, Probe, Readings
from metrics.items import field_values
from metrics.loading import load_labels
from metrics.measured import untaught
from metrics.stats.data import ABSENT, Bools
from metrics.stats.habits import MIN_RATINGS, Scores, length_pull
from metrics.stats.significance import without_exception

FEWEST_IN_GROUP = 8
MOST_GROUPS = 6
GROUP_FIELDS = ("language", "lang", "locale", "dialect", "gender", "country", "region")


class Residuals:
    """The judge beside people, on items outside the test split: its labels where it has any, else the audit's."""

    def __init__(self, judge: JudgeVersion, readings: Readings) -> None:
        self.judge, self.readings, project = judge, readings, judge.project
        [self.labels] = load_labels(project, [readings.criterion])
        ids, ratings = self.labels.items.ids, self.labels.ratings
        said = next((x.labels.copy() for x in self.labels.judges if x.rater == judge.rater), np.full(len(ids), ABSENT))
        for item, reading in readings.of["base"].items() if readings.merit else ():
            if reading.level is not None and said[at := ids.searchsorted(item)] == ABSENT:
                said[at] = reading.level
        open_items = self.labels.items.matching("teachable", teachable(project)) & untaught(self.labels, [judge])
        self.said, self.usable = said, open_items & (said >= 0) & (ratings.per_item > 0)

    def pull(self, fault: str, what: str, inside: Bools, among: Bools) -> Probe:
        """`inside` is the group, and `among` has it and the items that it is set against."""
        merit, ratings, rows = self.readings.merit, self.labels.ratings, np.flatnonzero(self.usable & among)
        if merit is None:
            return Probe(fault, what, note=NO_DIRECTION)
        sizes = int(inside[rows].sum()), int((~inside[rows]).sum())
        if min(sizes) < FEWEST_IN_GROUP or len(rows) < MIN_RATINGS:
            needs = f"{MIN_RATINGS} items outside the test split that people and the judge have scored"
            return Probe(
                fault, what, note=f"It needs {needs}, {FEWEST_IN_GROUP} on each side. It has {sizes[0]} and {sizes[1]}."
            )
        points = np.array(merit, dtype=np.float64)[: ratings.scale.size]
        counts, peers = ratings.counts[rows], ratings.per_item[rows]
        scores = Scores(
            points[self.said[rows]], peers, counts @ points / peers, counts @ points**2 / peers, ratings.groups[rows]
        )
        effect, allowed_for = length_pull(scores, inside[rows].astype(np.float64))
        independent = (len(np.unique(scores.groups[side])) for side in (inside[rows], ~inside[rows]))
        effect = without_exception(effect, *independent)
        note = (
            ""
            if allowed_for
            else "An association only: allowing for quality takes two people who agree, on most items."
        )
        gaps = (scores.own - scores.peer_mean) * np.sign(effect.estimate.value or 0) * np.where(inside[rows], 1, -1)
        words = self.labels.version.in_words
        examples = [
            Example(
                int(self.labels.items.ids[row]),
                f"People: {words(int(ratings.counts[row].argmax()))}",
                words(int(self.said[row])),
            )
            for row in rows[np.argsort(-gaps, kind="stable")[: min(3, int((gaps >= 0.5).sum()))]]
        ]
        return Probe(fault, what, effect, note, examples, as_percent=False)


def self_preference(found: Residuals) -> Probe:
    fault, kin, project = "Self-preference", family(found.judge.config["model"]), found.judge.project
    what = f"Levels that it gives answers from its own family, {kin}, beyond what people do"
    cued = found.readings.run.settings["field"]
    answers = [cued, *(name for name in found.readings.criterion.compare if name != cued)]
    systems = dict(project.fields.exclude(system_of="").values_list("system_of", "name"))
    if not set(answers) <= systems.keys():
        return Probe(
            fault,
            what,
            note=f"It needs a metadata field that is marked as naming the system that wrote {' and '.join(answers)}.",
        )
    names, codes = field_values(project, found.labels.items, [systems[answer] for answer in answers])
    own, named = (
        np.array([family(name) == kin for name in names])[codes],
        (np.array(names) != NO_VALUE)[codes].all(axis=0),
    )
    return found.pull(fault, what, own[0], named if len(answers) == 1 else named & (own[0] != own[1]))


def between_groups(found: Residuals) -> Iterator[Probe]:
    """Each of the commoner values of the audit's metadata field, against the commonest."""
    fault, project = "Inherited bias", found.judge.project
    metadata = project.fields.filter(shown=False).values_list("name", flat=True)
    name = found.readings.run.settings.get("by") or next((x for x in metadata if x.lower() in GROUP_FIELDS), "")
    what = "Levels that it gives one group or language of items, beyond what people do"
    if not name:
        yield Probe(fault, what, note="It needs a metadata field, such as language, that divides the items.")
        return
    values, [codes] = field_values(project, found.labels.items, [name])
    counts = np.bincount(codes[found.usable], minlength=len(values)) * (np.array(values) != NO_VALUE)
    first, *others = np.argsort(-counts, kind="stable")[:MOST_GROUPS].tolist()
    for other in [x for x in others if counts[x] >= FEWEST_IN_GROUP] or others[:1]:
        what = (
            f"Levels that it gives {name} {quoted(values[other])} over {quoted(values[first])}, beyond what people do"
        )
        yield found.pull(fault, what, codes == other, np.isin(codes, [first, other]))
    if not others:
        yield Probe(fault, what, note=f"It needs two values of {name}, and the items have one.")
