"""Inspect's logs as JSON: an item for each sample and epoch, and a judge for each scorer."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.errors import counted
from annotation.files.reading.json_stream import JsonStream
from annotation.files.rows import Row, Said
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool


def _read(source: Source, _: Iterator[Row]) -> Iterator[Read]:
    stream, errors = JsonStream(source), 0
    run = stream.value() if stream.find("eval") else {}
    stream = JsonStream(source)
    for number, sample in enumerate(stream.elements() if stream.find("samples") and stream.peek() == "[" else (), 1):
        if sample.get("error"):
            errors += 1
            continue
        attached = {f"attachment://{key}": text for key, text in (sample.get("attachments") or {}).items()}
        # An epoch is a new answer to the same sample, not a second opinion on one answer.
        item = {
            "id": f"{run.get('eval_id') or run['run_id']}/{sample['id']}/{sample['epoch']}",
            "group": f"{run['task']}/{sample['id']}",
            "messages": [_message(message, attached) for message in sample["messages"]],
            "target": sample.get("target"),
            "system": run["model"],
            "sample": str(sample["id"]),
            "metadata": sample.get("metadata") or None,
        }
        yield f"sample {number}", item, list(_labels(sample.get("scores") or {}))
    if errors:
        source.notice(f"Left out of {source.name}, for ending in an error: {counted(errors, 'sample')}.")


def _message(message: Mapping[str, Any], attached: Mapping[str, str]) -> dict[str, Any]:
    """Without the name of the model, and without its reasoning, which is no part of the answer."""
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else [x["text"] for x in content if x["type"] == "text"]
    turn = {"role": message["role"], "content": "\n\n".join(attached.get(text, text) for text in texts)}
    if calls := message.get("tool_calls"):
        turn["tool_calls"] = [
            {"id": call["id"], "function": {"name": call["function"], "arguments": call["arguments"]}} for call in calls
        ]
    return turn | {key: message[key] for key in ("tool_call_id", "error") if message.get(key)}


def _labels(scores: Mapping[str, Any]) -> Iterator[Said]:
    for scorer, score in scores.items():
        values = score["value"] if isinstance(score["value"], dict) else {scorer: score["value"]}
        for criterion, value in values.items():
            unscored = value is None or (isinstance(value, float) and math.isnan(value))
            reason = score.get("explanation") or ""
            yield Said(criterion, scorer, value, "judge", reason, state="failed" if unscored else "")


TOOL = Tool(
    "an Inspect log",
    lambda keys: keys.get("eval") == "{",
    _read,
    metadata=("system", "sample", "metadata"),
)
