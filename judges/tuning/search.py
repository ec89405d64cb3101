"""An optimiser's candidates, each scored with the very prompt that a run would send. Threads share this."""

import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import mean

from annotation.rubrics.merit import closeness
from judges.calls.ledger import Interrupted
from judges.llm.judging import LlmJudge
from judges.llm.prompt import tagged
from judges.methods.judgement import Judgement
from judges.sealing import Labelled
from judges.versions.schema import Example


@dataclass(frozen=True)
class Candidate:
    instructions: str
    examples: tuple[Example, ...] = ()  # none keeps the parent's


class Search:
    """Items are known by their text, which is all that an optimiser gets of them."""

    def __init__(self, judge: LlmJudge, train: list[Labelled], validation: list[Labelled]) -> None:
        self.judge, self.criterion, self.over = judge, judge.prompter.criterion, False
        self.parent = Candidate(judge.prompter.advice)
        self.validation = {tagged(judge.prompter.parts(each.item)): each for each in validation}
        self.train = {
            x: each for each in train if (x := tagged(judge.prompter.parts(each.item))) not in self.validation
        }
        self._items = {each.item.key: each.item for each in train}
        self._marks: dict[Candidate, dict[str, float]] = defaultdict(dict)
        self._turns: dict[tuple[Candidate, str], threading.Lock] = {}

    def labelled(self, text: str) -> Labelled:
        return self.train.get(text) or self.validation[text]

    def score(self, candidate: Candidate, text: str) -> tuple[Judgement, float]:
        """What the judge says, and how near that is to people's answer."""
        if self.over:  # An optimiser that is interrupted leaves its threads running.
            raise Interrupted
        prompter, each = self.judge.prompter, self.labelled(text)
        examples = [prompter.example(self._items[example.item], example) for example in candidate.examples]
        prompter = replace(prompter, advice=candidate.instructions, examples=examples or prompter.examples)
        with self._turns.setdefault((candidate, text), threading.Lock()):  # It also sends a slow call a second time.
            said = replace(self.judge, prompter=prompter).score(each.item, "1")
        mark = closeness(self.criterion, said.level, each.level)
        if text in self.validation:
            self._marks[candidate][text] = mark
        return said, mark

    @property
    def has_candidates(self) -> bool:
        return any(candidate != self.parent for candidate, _ in list(self._turns))

    def finished(self) -> dict[Candidate, float]:
        """The candidates that have been through all the validation items, with their mean marks."""
        return {x: mean(marks.values()) for x, marks in self._marks.items() if len(marks) == len(self.validation)}

    def best(self) -> Candidate:
        """Of equals, the parent, else the shortest."""
        marks = self.finished()
        return max(marks, key=lambda x: (marks[x], x == self.parent, -len(repr(x)), repr(x)), default=self.parent)
