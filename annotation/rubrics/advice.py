"""What an experienced lead would say of a rubric. None of it stops a rubric from being saved."""

import re
from collections import Counter
from collections.abc import Iterator

from annotation.errors import quoted
from annotation.rubrics.levels import digit_keys, meaning
from annotation.rubrics.schema import CriterionSpec, Rubric

WIDEST_SCALE = 5
OVERALL = re.compile(r"\b(overall|general|holistic|total)\b|^(quality|score|rating|grade)$", re.IGNORECASE)
# "Between A and B" and "the question and the answer" name what to look at, and do not ask a second thing.
TWO_THINGS = re.compile(r"\w (and|&|as well as) (?!(the|its|their|a|an|B)\b)\w|\w and/or \w|\?.+\?", re.IGNORECASE)


def advise(rubric: Rubric) -> list[str]:
    scored = [criterion for criterion in rubric.criteria if criterion.scale != "text"]
    advice = []
    if bare := [x.key for x in scored if not all(level.anchor for level in x.levels)]:
        why = "Raters agree more when each level says what earns it."
        advice.append(f"Some levels have no anchor, in: {', '.join(bare)}. {why}")
    if len(scored) == 1 and not scored[0].compare and OVERALL.search(scored[0].title):
        advice.append(
            f"{scored[0].key} is a lone overall score, so each rater will weigh its parts differently. "
            "Make a criterion of each thing that matters."
        )
    return advice + [sentence for criterion in scored for sentence in _on_criterion(criterion)]


def pair_notes(rubric: Rubric) -> list[str]:
    """Position alone gives a pairwise level its meaning, so it is spelt out for the lead to check."""
    return [
        f"In {x.key}, {quoted(x.levels[0].label)} means {x.compare[0]} wins and "
        f"{quoted(x.levels[1].label)} means {x.compare[1]} wins."
        for x in rubric.criteria
        if x.compare
    ]


def _on_criterion(criterion: CriterionSpec) -> Iterator[str]:
    key, labels = criterion.key, [level.label for level in criterion.levels]
    ordered = criterion.scale in ("ordinal", "interval")
    # The two sides of a pair should be worded alike.
    distinct = criterion.levels[1:] if criterion.compare else criterion.levels
    anchors = Counter(meaning(level.anchor.rstrip(".")) for level in distinct if level.anchor)
    if alike := [quoted(x.label) for x in distinct if anchors[meaning(x.anchor.rstrip("."))] > 1]:
        yield f"In {key}, {' and '.join(alike)} have the same anchor, so nobody can tell them apart."
    if ordered and len(labels) > WIDEST_SCALE:
        yield f"{key} has {len(labels)} levels. People seldom tell more than five apart in the same way."
    if TWO_THINGS.search(criterion.title) or TWO_THINGS.search(criterion.question):
        yield f"{key} seems to ask two things. If an answer could meet one and fail the other, split it."
    words = [label for label in labels if isinstance(meaning(label), str)]
    if ordered and 0 < len(words) < len(labels):
        where = f"{quoted(words[0])} is scored as {labels.index(words[0]) + 1}, its place on the scale"
        yield f"In {key}, {where}. Raters can say that a criterion does not apply without a level for it."
    if not all(digit_keys(labels)):
        yield f"In {key}, digit keys reach only the first nine levels, by position. The arrow keys reach the rest."
