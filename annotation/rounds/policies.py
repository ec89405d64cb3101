"""What a round does by itself when people disagree."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.models import Annotation, Assignment, CriterionVersion, Project, Round, RoundItem, Standing
from annotation.rulings.actions import rule_by_policy


def apply_policy(assignment: Assignment, criteria: Sequence[CriterionVersion]) -> None:
    """After an answer, or a change to one. Nothing happens until the item has all its answers."""
    round = assignment.seat.round
    if round.policy == Round.Policy.LEAD or assignment.entry_id is None:
        return
    entry = RoundItem.objects.filter(pk=assignment.entry_id)
    if _incomplete(entry).exists():
        return
    votes: dict[int, Counter[int | None]] = {version.pool: Counter() for version in criteria if not version.is_note}
    labels = Annotation.objects.filter(item=assignment.item_id, batch=round.batch_id, replaced=False)
    for pool, level in (
        labels.filter(version__pool__in=votes).exclude(standing=Standing.CHECK).values_list("version__pool", "level")
    ):
        votes[pool][level] += 1
    differ = any(len(cast) > 1 for cast in votes.values())
    if differ and round.policy == Round.Policy.ANOTHER and entry.filter(tie_break=False).update(tie_break=True, free=1):
        Round.objects.filter(pk=round.pk).update(needed=F("needed") + 1)
        return
    for version in criteria:
        if cast := votes.get(version.pool):
            level, count = cast.most_common(1)[0]
            stands = len(cast) > 1 and 2 * count > cast.total()
            reason = f"A majority stands in the round {round.name}."
            rule_by_policy(item=assignment.item_id, version=version, level=level if stands else None, reason=reason)


def awaiting_policy(project: Project) -> QuerySet[RoundItem]:
    """Entries that need no lead yet, because their round may still settle them."""
    rounds = project.rounds.exclude(policy=Round.Policy.LEAD).exclude(state=Round.State.CLOSED)
    return _incomplete(RoundItem.objects.filter(round__in=rounds))


def _incomplete(entries: QuerySet[RoundItem]) -> QuerySet[RoundItem]:
    held = Assignment.objects.filter(entry=OuterRef("pk"), state=Assignment.State.HELD)
    return entries.filter(Q(free__gt=0) | Exists(held))
