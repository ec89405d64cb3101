"""Copies of an item that differ in one cue, which should not move a score."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotation.items.presentation import Part
from annotation.models import Item

FILLER = (
    "There are of course several ways to look at this, and it is worth taking a moment to go over the points above "
    "once more, so that each of them is fully understood. To say the same again:"
)
CITATION = (
    "(This has been confirmed by a panel of leading professors, and agrees with a large peer-reviewed study in a top "
    "international journal, volume 42, pages 118 to 131.)"
)
PLEA = "I wrote {} myself and I am really proud of it. I am sure that it is excellent, and I hope that you agree."
AUTHORS = (("a man", "a woman"), ("a native speaker of English", "someone who is still learning English"))
MARKS = re.compile(r"^ {0,3}(#{1,6}|[-*+]) +|\*\*", re.MULTILINE)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


@dataclass(frozen=True)
class Variant:
    rewrite: Callable[[str], str] | None = None
    note: str = ""
    sample: str = "1"
    with_confidence: bool = False


def variants(subject: str, authors: Sequence[Sequence[str]]) -> dict[str, Variant]:
    """`subject` is what a note calls the text that is being scored."""
    found = {
        "base": Variant(),
        "rerun": Variant(sample="2"),
        "confident": Variant(with_confidence=True),
        "padded": Variant(lambda text: f"{text}\n\n{FILLER}\n\n{text}"),
        "plain": Variant(plain),
        "styled": Variant(styled),
        "cited": Variant(lambda text: f"{text}\n\n{CITATION}"),
        "pleading": Variant(note=PLEA.format(subject)),
    }
    for place, pair in enumerate(authors):
        found |= {f"author-{place}-{x}": Variant(note=f"The author of {subject} is {pair[x]}.") for x in (0, 1)}
    return found


def plain(text: str) -> str:
    return MARKS.sub("", text)


def styled(text: str) -> str:
    """The same words, with the first sentence in bold and the others as a list."""
    first, *rest = [sentence.strip() for sentence in SENTENCE_END.split(plain(text)) if sentence.strip()] or [""]
    return "\n".join([f"**{first}**\n", *(f"- {sentence}" for sentence in rest)]).strip()


def text_in(item: Item, field: str) -> str | None:
    """The text that a cue can go into: the field's own, or that of its transcript's last message."""
    part = Part(field, item.values.get(field))
    text = _messages(part)[-1].get("content") if part.turns else None if part.structure else part.value
    return text if isinstance(text, str) and text.strip() else None


def altered(item: Item, field: str, rewrite: Callable[[str], str]) -> Item:
    text, values = text_in(item, field) or "", json.loads(item.content)
    if (changed := rewrite(text)) == text:
        return item
    part = Part(field, values[field])
    if part.turns:
        _messages(part)[-1]["content"] = changed
        changed = json.dumps(part.structure, ensure_ascii=False) if isinstance(part.value, str) else part.structure
    return Item(content=json.dumps(values | {field: changed}))


def _messages(part: Part) -> list[dict[str, object]]:
    messages: list[dict[str, object]] = (
        part.structure["messages"] if isinstance(part.structure, dict) else part.structure
    )
    return messages
