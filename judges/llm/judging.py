"""One label from a language model."""

from dataclasses import dataclass

from annotation.items.presentation import other_side
from annotation.models import CriterionVersion, Item
from judges.calls.client import Client
from judges.calls.providers import Completion
from judges.llm.memory import Memory, memory_of
from judges.llm.prompt import Prompter
from judges.llm.reply import Score, read_score
from judges.methods.judgement import Judgement
from judges.models import Call, JudgeVersion
from judges.runs.session import Session
from judges.versions.queries import llm_of

TIE = 2
INCONSISTENT = "Inconsistent: the answer changed with the order in which the two were shown."


@dataclass(frozen=True)
class LlmJudge:
    client: Client
    prompter: Prompter
    memory: Memory | None

    def score(self, item: Item, sample: str, *, copy: Item | None = None, note: str = "") -> Judgement:
        """A pair is judged in both orders. If the winner flips, that is a tie, or a failure where there is no tie.

        A bias probe shows the model an altered `copy` of the item, or adds a `note`.
        """
        criterion, scores = self.prompter.criterion, list[Score]()
        nearest, calls = self.memory.nearest(item) if self.memory else ([], tuple[Call, ...]())
        if nearest is None:
            return Judgement(None, calls[-1].error, calls)
        for swapped in (False, True) if criterion.compare else (False,):
            prompt = self.prompter.prompt(copy or item, swapped=swapped, nearest=nearest, note=note)
            answer = self.client.ask(prompt, self._read, item=item, sample=sample)
            calls += (answer.call,)
            if answer.value is None:
                return Judgement(None, answer.call.error, calls)
            scores.append(answer.value)
        first, slots = scores[0], tuple(score.level for score in scores if criterion.compare)
        if slots and slots[0] != other_side(slots[1]):
            level = TIE if len(criterion.levels) > TIE else None
            return Judgement(level, INCONSISTENT, calls, first.confidence, slots, inconsistent=True)
        return Judgement(first.level, first.reason, calls, first.confidence, slots)

    def _read(self, completion: Completion) -> Score:
        criterion = self.prompter.criterion
        return read_score(completion.text, criterion.levels, several=criterion.is_multi)


def llm_judge(session: Session, judge: JudgeVersion, criterion: CriterionVersion, fields: list[str]) -> LlmJudge:
    spec, connection = llm_of(judge)
    client = session.client(connection, spec.model, max_tokens=spec.max_tokens, timeout=spec.timeout)
    prompter = Prompter.of(judge.project, spec, criterion, fields)
    return LlmJudge(client, prompter, memory_of(session, judge, prompter))
