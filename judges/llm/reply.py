"""From a model's text to a level. Whatever is in doubt is a failure, never a guess."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotation.errors import quoted
from annotation.files.rows import as_text
from annotation.rubrics.levels import Level, find_level, find_levels
from annotation.text import storable
from judges.calls.client import Unreadable

# A model's thinking, the end of thinking whose start the server left out, or the start of an object.
MARK = re.compile(r'<think>.*?(</think>|\Z)|</think>|\{\s*"', re.DOTALL)
DECODER = json.JSONDecoder(strict=False)  # Models put real line breaks inside strings.


@dataclass(frozen=True)
class Score:
    level: int
    reason: str
    confidence: float | None = None


def read_score(text: str, levels: Sequence[Level], *, several: bool = False) -> Score:
    """Only the last verdict counts, so one that the model quoted or weighed earlier loses."""
    verdicts = [found for found in objects_in(text) if "score" in found]
    if not verdicts:
        raise Unreadable(f"The reply has no score: {quoted(text.strip())}" if text.strip() else "The reply is empty.")
    verdict = verdicts[-1]
    level = _answer(verdict["score"], levels, several)
    if level is None:
        raise Unreadable(f"The score {quoted(as_text(verdict['score']))} is not one of the levels.")
    confidence = verdict.get("confidence")
    if isinstance(confidence, bool) or not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
        confidence = None
    return Score(level, storable(as_text(verdict.get("reason"))), confidence)


def _answer(score: Any, levels: Sequence[Level], several: bool) -> int | None:
    if several and isinstance(score, list):
        return find_levels(levels, [as_text(label) for label in score])
    level = None if score is None else find_level(levels, as_text(score))
    return None if level is None else 1 << level.position if several else level.position


def objects_in(text: str) -> list[dict[str, Any]]:
    objects: list[dict[str, Any]] = []
    position = 0
    while mark := MARK.search(text, position):
        position = mark.end()
        if mark[0] == "</think>":
            objects.clear()
        elif mark[0].startswith("{"):
            try:
                found, position = DECODER.raw_decode(text, mark.start())
                objects.append({key.lower(): value for key, value in found.items()})
            except (ValueError, RecursionError):
                # Outside thinking, reading on could find an object that the broken one merely quotes.
                position = text.find("</think>", position)
                if position < 0 or not text[: mark.start()].strip():
                    raise Unreadable("The reply is not valid JSON.") from None
    return objects
