"""One label from a model. This touches no database, so many threads can do it at once."""

from dataclasses import dataclass, field

from annotation.errors import Refusal, quoted
from annotation.items.presentation import other_side
from annotation.models import CriterionVersion, Item
from judges.llm.client import Client, Exchange
from judges.llm.prompt import Prompt, build_prompt
from judges.llm.reply import Score, Unreadable, read_score
from judges.models import Call

Outcome = Call.Outcome
TIE = 2


@dataclass(frozen=True)
class Attempt:
    exchange: Exchange
    outcome: str
    score: Score | None = None
    error: str = ""


@dataclass(frozen=True)
class Judgement:
    level: int | None  # None for a failure
    rationale: str  # or why it failed
    attempts: list[Attempt] = field(default_factory=list)


@dataclass(frozen=True)
class Judge:
    client: Client
    guidelines: str
    fields: list[str]

    def label(self, criterion: CriterionVersion, item: Item) -> Judgement:
        """A pair is judged in both orders. If the winner flips, that is a tie, or a failure where there is no tie."""
        attempts, scores = [], []
        for swapped in (False, True) if criterion.compare else (False,):
            attempts.append(attempt := self._attempt(criterion, item, swapped))
            if attempt.score is None:
                return Judgement(None, attempt.error, attempts)
            scores.append(attempt.score)
        if criterion.compare and scores[0].level != other_side(scores[1].level):
            flipped = "The answer changed with the order in which the two were shown."
            return Judgement(TIE if len(criterion.levels) > TIE else None, flipped, attempts)
        return Judgement(scores[0].level, scores[0].reason, attempts)

    def _prompt(self, criterion: CriterionVersion, item: Item, swapped: bool = False) -> Prompt:
        return build_prompt(
            self.client.spec.instructions, self.guidelines, criterion, item, self.fields, swapped=swapped
        )

    def _attempt(self, criterion: CriterionVersion, item: Item, swapped: bool) -> Attempt:
        exchange = self.client.ask(self._prompt(criterion, item, swapped))
        completion = exchange.completion
        if completion is None:
            # An outage or a wrong setting says nothing about the judge. An empty item tells them from a bad item.
            if exchange.status == 429 or not self.client.ask(self._prompt(criterion, Item()), patient=False).completion:
                raise Refusal(exchange.error)
            return Attempt(exchange, Outcome.NO_REPLY if exchange.may_pass else Outcome.REJECTED, error=exchange.error)
        if completion.cut_off:
            return Attempt(exchange, Outcome.CUT_OFF, error="Cut off: raise the output limit.")
        if completion.refusal:
            return Attempt(exchange, Outcome.REFUSED, error=f"The model refused: {quoted(completion.refusal)}")
        try:
            return Attempt(
                exchange, Outcome.SCORED, read_score(completion.text, criterion.levels, several=criterion.is_multi)
            )
        except Unreadable as error:
            return Attempt(exchange, Outcome.UNREADABLE, error=str(error))
