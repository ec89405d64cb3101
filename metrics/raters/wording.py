"""What each diagnostic is called, what it measures, and what a finding comes to."""

from dataclasses import dataclass

from metrics.raters.findings import Finding
from metrics.stats.raters import Check


@dataclass(frozen=True)
class Words:
    name: str
    measure: str
    below: str
    above: str
    neutral: int = 0


CHECKS: dict[Check, Words] = {
    "gold": Words(
        "Gold",
        "Their accuracy on hidden checks and first calibration votes, less that of the others on the same answers.",
        "gives the gold answer less often than the others",
        "gives the gold answer more often than the others",
    ),
    "severity": Words(
        "Severity",
        "Points above or below the average person, allowing for which items each was given.",
        "scores lower than the others",
        "scores higher than the others",
    ),
    "spread": Words(
        "Middle-hugging",
        "The spread of their scores over that of one other person on the same items. Below 1 is nearer the middle.",
        "spreads their scores less than the others",
        "spreads their scores more than the others",
        neutral=1,
    ),
    "halo": Words(
        "Halo",
        "How closely their scores on different criteria go together, less the same for one other person.",
        "keeps the criteria further apart than the others",
        "lets one criterion colour the rest",
    ),
    "length": Words(
        "Long answers",
        "The extra points that they give an answer twice as long, beyond the quality that the others see in it.",
        "favours short answers",
        "favours long answers",
    ),
    "length_association": Words(
        "Long answers, roughly",
        "How their gap to the others grows as an answer’s length doubles. With too few peers to allow for quality, "
        "someone who merely uses the scale differently can show here too.",
        "falls below the others as answers get longer",
        "rises above the others as answers get longer",
    ),
    "side": Words(
        "Side",
        "The share of pairs that they gave to the side shown first, less the share given to the other.",
        "favours the side shown second",
        "favours the side shown first",
    ),
    "drift": Words(
        "Drift in level",
        "Their gap to the others in the later half of their work, less that in the earlier half.",
        "has come to score lower",
        "has come to score higher",
    ),
    "drift_in_error": Words(
        "Drift in agreement",
        "Their distance from the others in the later half of their work, less that in the earlier half.",
        "has moved closer to the others",
        "has moved away from the others",
    ),
    "sitting": Words(
        "Level in a sitting",
        "How their gap to the others changes from the start of a sitting to its end.",
        "scores lower late in a sitting",
        "scores higher late in a sitting",
    ),
    "sitting_in_error": Words(
        "Agreement in a sitting",
        "How their distance from the others changes from the start of a sitting to its end.",
        "agrees more late in a sitting",
        "agrees less late in a sitting",
    ),
}


def in_words(finding: Finding) -> str:
    words = CHECKS[finding.check]
    habit = words.above if (finding.effect.estimate.value or 0) > words.neutral else words.below
    where = f" on {finding.version.name}" if finding.version else ""
    when = f", from about label {finding.changed_after + 1:,}" if finding.changed_after else ""
    return f"{habit}{where}{when}"
