"""The labelled examples that are nearest to the item that is being judged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annotation.errors import Refusal
from annotation.models import Item
from judges.llm.prompt import Prompter
from judges.methods.embedding import embedder
from judges.models import Call, JudgeVersion
from judges.runs.session import Session
from judges.sealing import taught_items
from judges.versions.queries import llm_of
from judges.versions.schema import LOCAL_MODEL

NEAREST = 5
LOCAL = "local"
LONGEST_TEXT = 4000  # characters, which any embedding model takes

# An item's similarity to each example, or None after a failure, and the calls that it took.
Compare = Callable[[Item], tuple[Any, tuple[Call, ...]]]


@dataclass(frozen=True)
class Memory:
    groups: list[str]
    lines: list[str]
    compare: Compare

    def nearest(self, item: Item) -> tuple[list[str] | None, tuple[Call, ...]]:
        """None from the item's own group, which would give its answer away."""
        similarities, calls = self.compare(item)
        if similarities is None:
            return None, calls
        others = [place for place, group in enumerate(self.groups) if group != item.group]
        return [self.lines[x] for x in sorted(others, key=lambda x: -similarities[x])[:NEAREST]], calls


def memory_of(session: Session, judge: JudgeVersion, prompter: Prompter) -> Memory | None:
    lesson = llm_of(judge)[0].lesson(prompter.criterion.key)
    if not lesson.memory:
        return None
    by_key = taught_items(judge.project, lesson.items)
    items = [by_key[example.item] for example in lesson.memory]

    def text(item: Item) -> str:
        parts = prompter.parts(item)
        return "\n".join(part.plain[: LONGEST_TEXT // len(parts)] for part in parts) or "(empty)"

    compare = (
        _by_meaning(session, judge, lesson.embeddings, items, text) if lesson.embeddings else _by_words(items, text)
    )
    lines = [prompter.example(item, example) for item, example in zip(items, lesson.memory, strict=True)]
    return Memory([item.group for item in items], lines, compare)


def _by_words(items: list[Item], text: Callable[[Item], str]) -> Compare:
    """TF-IDF on runs of letters, which needs no model and suits any script."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    known = words.fit_transform(map(text, items))
    return lambda item: ((known @ words.transform([text(item)]).T).toarray().ravel(), ())


def _by_meaning(
    session: Session, judge: JudgeVersion, model: str, items: list[Item], text: Callable[[Item], str]
) -> Compare:
    import numpy as np

    embed = embedder(session, None, LOCAL_MODEL) if model == LOCAL else embedder(session, judge.connection, model)
    session.recall(items, [judge.name])
    embedded = session.map(lambda item: embed([text(item)], item), items, at_once=llm_of(judge)[0].concurrency)
    if failed := [each for each in embedded if not each.vectors]:
        raise Refusal(f"An example in the judge's memory could not be embedded. {failed[0].calls[0].error}")
    known = np.array([each.vectors[0] for each in embedded])

    def compare(item: Item) -> tuple[Any, tuple[Call, ...]]:
        found = embed([text(item)], item)
        return known @ found.vectors[0] if found.vectors else None, found.calls

    return compare
