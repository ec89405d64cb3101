from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation import models
from annotation.errors import Refusal
from annotation.items.search import ItemFilter
from annotation.projects.access import LEADS, READERS, labellers_named
from annotation.rounds.actions import raise_overlap, set_state
from annotation.rounds.drawing import by_field, describe, draw_at_random, draw_by_hand
from annotation.rounds.opening import DEFAULT_OVERLAP, MAX_OVERLAP, Terms, open_round
from metrics.api.base import Endpoint, operation
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Shape, flag, names, optional, text, whole

PURPOSES, STATES, POLICIES = models.Round.Purpose, models.Round.State.values, models.Round.Policy.values


class Round(Shape):
    id = whole(most=2**53)
    name = text()
    purpose = serializers.ChoiceField(PURPOSES.values)
    state = serializers.ChoiceField(STATES)
    drawn = text("How its items were chosen.")
    size = whole("Items.")
    overlap = whole()
    policy = serializers.ChoiceField(POLICIES)
    needed = whole("Answers.")
    done = whole()


class RoundQuery(Paged):
    purpose = serializers.ChoiceField(PURPOSES.values, required=False)
    state = serializers.ChoiceField(STATES, required=False)


class NewRound(Shape):
    name = text(max_length=120)
    size = whole("How many items to draw at random, of those that are in no round.", least=1, required=False)
    items = serializers.ListField(child=text(), required=False, help_text="Or else the ids of the items.")
    split = serializers.ChoiceField(models.Item.Split.values, required=False, help_text="Draw from this split alone.")
    stratify = optional("Draw from each value of this field, in proportion.")
    seed = whole("To repeat a draw.", most=2**32, required=False)
    review = flag("A round whose labels do not count in the statistics.")
    overlap = whole("How many people label each item.", least=1, most=MAX_OVERLAP, default=DEFAULT_OVERLAP)
    share = whole("The percentage of items at that overlap. The rest get one person.", least=1, most=100, default=100)
    policy = serializers.ChoiceField(POLICIES, default="lead", help_text="What settles a disagreement.")
    people = names("Open it to these accounts alone.")
    criteria = names("Ask for these criteria alone.")
    one_at_a_time = flag("Score one criterion across all items before the next.")
    needs_rationale = flag()
    check_every = whole("Mix in one gold item in every so many.", most=1000, default=0)
    pass_mark = whole("The percentage of those to get right.", least=1, most=100, default=80)


class RoundChange(Shape):
    state = serializers.ChoiceField(STATES, required=False)
    overlap = whole("It can only rise.", least=1, most=MAX_OVERLAP, required=False)


def _shown(view: Endpoint, round: models.Round) -> dict[str, Any]:
    return vars(round) | {
        "name": round.name,
        "drawn": describe(round.draw, with_metadata=view.role == models.Role.LEAD),
    }


class Rounds(Endpoint):
    @operation("list_rounds", READERS, query=RoundQuery, gives=page_of(Round))
    def get(self) -> Any:
        """List rounds."""
        found = page(self, self.project.rounds.select_related("batch"), purpose="purpose", state="state")
        return found | {"results": [_shown(self, round) for round in found["results"]]}

    @operation("open_round", LEADS, takes=NewRound, gives=Round, status=201)
    def post(self, body: dict[str, Any]) -> Any:
        """Open a round.

        By default it is a gold-set round, open to all annotators.
        """
        project, name, review = self.project, body.pop("name"), body.pop("review")
        chance = {key: body.pop(key) for key in ("size", "split", "stratify", "seed") if key in body}
        if ("size" not in chance and "items" not in body) or (chance and "items" in body):
            raise Refusal("Give either `size`, to draw at random, or `items`.")
        if chance:
            strata = by_field(project, chance["stratify"], equal=False) if chance.get("stratify") else None
            where = ItemFilter(split=chance.get("split", ""))
            draw = draw_at_random(
                project, chance["size"], where=where, strata=strata, again=review, seed=chance.get("seed")
            )
        else:
            draw = draw_by_hand(project, body.pop("items"))
        people = labellers_named(project, body.pop("people", []))
        terms = Terms(purpose=PURPOSES.REVIEW if review else PURPOSES.GOLD, people=people, **body)
        return _shown(self, open_round(project=project, name=name, draw=draw, terms=terms, actor=self.user))


class OneRound(Endpoint):
    @operation("get_round", READERS, gives=Round)
    def get(self, id: int) -> Any:
        """Get a round's progress."""
        return _shown(self, get_object_or_404(self.project.rounds, pk=id))

    @operation("change_round", LEADS, takes=RoundChange, gives=Round)
    @transaction.atomic
    def patch(self, body: dict[str, Any], id: int) -> Any:
        """Pause, close or reopen a round, or raise its overlap."""
        round = get_object_or_404(self.project.rounds, pk=id)
        set_state(round=round, state=body.get("state", round.state), actor=self.user)
        raise_overlap(round=round, overlap=(overlap := body.get("overlap", round.overlap)), actor=self.user)
        if round.overlap != overlap:
            raise Refusal(f"The overlap is {round.overlap}. It can only rise, and not in a calibration round.")
        return _shown(self, round)
