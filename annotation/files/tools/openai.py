"""OpenAI's JSON Lines for fine-tuning: chats, and pairs with a preferred answer. Neither has ids."""

from collections.abc import Iterator
from typing import Any

from annotation.files.rows import Row, Said
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool, digest

PAIR = ("answer_a", "answer_b")


def _chats(source: Source, rows: Iterator[Row]) -> Iterator[Read]:
    for place, chat in rows:
        messages = [_without_weight(message) for message in chat["messages"]]
        prompt = messages[:-1] or messages
        yield place, {"id": digest(chat), "group": f"prompt-{digest(prompt)}", **chat, "messages": messages}, []


def _without_weight(message: dict[str, Any]) -> dict[str, Any]:
    """A weight of 0 marks a bad answer, which a rater must not be told."""
    return {key: value for key, value in message.items() if key != "weight"}


def _preferences(source: Source, rows: Iterator[Row]) -> Iterator[Read]:
    """The names of the two answers give the winner away, so they are renamed, in an order that their text sets."""
    for place, pair in rows:
        messages, preferred = pair["input"]["messages"], pair["preferred_output"]
        answers = sorted([preferred, pair["non_preferred_output"]], key=lambda answer: digest([messages, answer]))
        item = {"id": digest([messages, answers]), "group": f"prompt-{digest(messages)}", "messages": messages}
        label = Said("preference", "preferred", PAIR[answers.index(preferred)], "human")
        yield place, item | dict(zip(PAIR, answers, strict=True)), [label]


CHATS = Tool(
    "OpenAI chat JSON Lines",
    lambda row: "messages" in row and row.keys() <= {"messages", "tools", "functions", "parallel_tool_calls"},
    _chats,
    metadata=("parallel_tool_calls",),
    has_labels=False,
)
PREFERENCES = Tool(
    "OpenAI preference JSON Lines", lambda row: row.keys() >= {"preferred_output", "non_preferred_output"}, _preferences
)
