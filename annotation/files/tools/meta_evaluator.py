"""MetaEvaluator's results and annotations: a file for each rater, with a column for each task."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from annotation.errors import Refusal
from annotation.files.rows import Row, Said, as_text
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool
from annotation.items.transcripts import parsed

OWN = {"sample_example_id", "original_id", "run_id", "status", "error_message", "error_details_json"}
OWN |= {"judge_id", "annotator_id", "annotation_timestamp", "llm_raw_response_content", "llm_call_duration_seconds"}
OWN |= {"llm_prompt_tokens", "llm_completion_tokens", "llm_total_tokens"}
ANSWERED = ("success", "partial", "imported")
UNPICKED = "FALSE"


def _read(source: Source, rows: Iterator[Row]) -> Iterator[Read]:
    if PurePath(source.name).name.startswith("autosave_"):
        raise Refusal(f"{source.name}: this is a draft that MetaEvaluator saved by itself. Import the finished file.")
    for place, row in rows:
        kind, rater = ("judge", row["judge_id"]) if "judge_id" in row else ("human", row["annotator_id"])
        labels = []
        for task in (name for name in row if name not in OWN):
            if row["status"] in ANSWERED and as_text(row[task]):
                labels.append(Said(task, rater, _label(row[task]), kind))
            elif kind == "judge" and row["status"] not in ("skipped", "success", "imported"):
                labels.append(Said(task, rater, "", kind, row.get("error_message"), state="failed"))
        yield place, {"id": row["original_id"]}, labels


def _label(value: Any) -> Any:
    slots = parsed(value) if isinstance(value, str) else value
    return [slot for slot in slots if slot != UNPICKED] if isinstance(slots, list) else value


TOOL = Tool(
    "MetaEvaluator results",
    lambda row: row.keys() >= {"sample_example_id", "original_id", "status"},
    _read,
    has_items=False,
)
