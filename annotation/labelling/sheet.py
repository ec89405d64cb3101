"""What one screen asks: its criteria, and which way round it shows a pair."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.items.presentation import SIDES, Part, other_side, present
from annotation.models import Assignment, CriterionVersion, Item
from annotation.rounds.checks import criteria_in
from annotation.rubrics.queries import criteria_at


@dataclass(frozen=True)
class Sheet:
    criteria: Sequence[CriterionVersion]
    rubric: int = 0  # the number of its version
    swap: bool = False
    all_need_rationale: bool = False

    @classmethod
    def of(cls, assignment: Assignment, rubric: int) -> "Sheet":
        round = assignment.seat.round
        criteria = criteria_in(round, criteria_at(round.project, rubric), assignment.criterion_id)
        return cls(criteria, rubric, assignment.swapped, round.needs_rationale)

    @property
    def pair(self) -> list[str]:
        """The two fields that stand side by side."""
        return next((version.compare for version in self.criteria if version.compare), [])

    @property
    def swapped(self) -> bool:
        return self.swap and bool(self.pair)

    @property
    def named(self) -> bool:
        """A pair is A and B, unless another criterion is scored too, which may speak of its fields by name."""
        return any(version.compare != self.pair for version in self.criteria if not version.is_note)

    def parts(self, item: Item, fields: Sequence[str]) -> list[Part]:
        return present(item, fields, pair=self.pair, swapped=self.swapped, named=self.named)

    def sides(self, version: CriterionVersion) -> Sequence[str]:
        """What a pairwise criterion's first two levels are called, from left to right."""
        names = version.compare[::-1] if self.turns(version) else version.compare
        return [name.replace("_", " ") for name in names] if self.named or not names else SIDES

    def turns(self, version: CriterionVersion) -> bool:
        return self.swapped and version.compare == self.pair

    def as_shown(self, version: CriterionVersion, level: int | None) -> int | None:
        """Convert between a level as stored and as shown, either way."""
        return other_side(level) if level is not None and self.turns(version) else level

    def in_words(self, version: CriterionVersion, level: int | None) -> str:
        """A stored answer, as this sheet put it."""
        shown, sides = self.as_shown(version, level), self.sides(version)
        if shown is None:
            return "Noted" if version.is_note else "Does not apply"
        return f"{sides[shown]} is better" if shown < len(sides) else version.in_words(shown)

    def needs_rationale(self, version: CriterionVersion) -> bool:
        return version.needs_rationale or (self.all_need_rationale and not version.is_note)
