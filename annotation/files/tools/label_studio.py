"""Label Studio's JSON export: tasks, with their annotations and predictions."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotation.errors import Refusal, quoted
from annotation.files.rows import Row, Said
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool

VALUE_KEYS = {"choices": "choices", "rating": "rating", "number": "number", "pairwise": "selected", "textarea": "text"}


def _recognises(task: Mapping[str, Any]) -> bool:
    return isinstance(task.get("data"), dict) and not task.keys().isdisjoint(["annotations", "completions"])


def _read(source: Source, tasks: Iterator[Row]) -> Iterator[Read]:
    for place, task in tasks:
        given = task.get("annotations") or task.get("completions") or []
        done = [x for x in given if not (x.get("was_cancelled") or x.get("skipped"))]
        done.sort(key=lambda annotation: annotation.get("updated_at") or annotation.get("created_at") or "")
        if (unsigned := sum(x.get("completed_by") is None for x in done)) > 1:
            cause = f"{unsigned} annotations have no `completed_by`, so they may be by one person or by several."
            raise source.refusal(place, f"{cause} Fill it in with a number or a name for each person.")
        if unsigned:
            source.notice(f"{source.name} has annotations with no `completed_by`. All count as by “unknown user”.")
        # Where someone annotated a task twice, the later one stands.
        latest = {(_person(annotation), "human"): annotation for annotation in done}
        if len(latest) < len(done):
            source.notice(f"Where someone annotated a task of {source.name} twice, only the later one was read.")
        for prediction in task.get("predictions") or []:
            if isinstance(prediction, dict):
                latest[prediction.get("model_version") or "prediction", "judge"] = prediction
            else:
                fix = "To import them as a judge's labels, export a snapshot with whole predictions."
                source.notice(f"{source.name} has only the ids of its predictions. {fix}")
        labels = [
            Said(criterion, rater, label, kind)
            for (rater, kind), annotation in latest.items()
            for criterion, label in _answers(source, annotation)
        ]
        has_id = any(name.lower() == "id" for name in task["data"])
        yield place, task["data"] if has_id else {"id": task.get("id")} | task["data"], labels


def _person(annotation: Mapping[str, Any]) -> str:
    who = annotation.get("completed_by")
    if isinstance(who, dict):
        return str(who.get("email") or f"user {who['id']}")
    return "unknown user" if who is None else f"user {who}"


def _answers(source: Source, annotation: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for result in annotation.get("result") or []:
        key, value = VALUE_KEYS.get(result.get("type")), result.get("value") or {}
        if key not in value or not value.keys().isdisjoint(["start", "x"]):
            name = quoted(result.get("from_name", result.get("type")))
            source.notice(f"Left out of {source.name}, for not being a label on the whole item: {name}.")
        elif key == "text":
            yield result["from_name"], "\n".join(value[key]) if isinstance(value[key], list) else value[key]
        else:
            yield result["from_name"], value[key][0] if key == "choices" and len(value[key]) == 1 else value[key]


def _refuse_flat(source: Source, rows: Iterator[Row]) -> Iterator[Read]:
    cause = "Label Studio's CSV and JSON-MIN do not say which columns are labels"
    raise Refusal(f"{source.name}: {cause}. Export the project as JSON, and import that.")


FLAT = Tool("Label Studio CSV", lambda row: row.keys() >= {"annotation_id", "annotator", "lead_time"}, _refuse_flat)
TOOL = Tool("Label Studio JSON", _recognises, _read)
