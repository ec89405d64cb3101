"""promptfoo's results: an item for each output, and a label for each assertion on it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.errors import counted
from annotation.files.reading.json_stream import JsonStream
from annotation.files.rows import Row, Said
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool, beside, digest

ERROR = 2  # a `failureReason`


def _read(source: Source, _: Iterator[Row]) -> Iterator[Read]:
    stream, errors = JsonStream(source), 0
    run = stream.value() if stream.find("evalId") else None
    stream = JsonStream(source)
    for number, result in enumerate(stream.elements() if stream.find("results", "results") else (), 1):
        output = (result.get("response") or {}).get("output")
        if output is None:
            errors += 1
            continue
        variables, provider = result.get("vars") or {}, result["provider"]
        own = {"prompt": result["prompt"]["raw"], "answer": output, "system": provider.get("label") or provider["id"]}
        key = f"{run or digest(own)}/{result['testIdx']}/{result['promptIdx']}"
        # What the prompt already says is not shown twice.
        extra = {name: x for name, x in variables.items() if not (isinstance(x, str) and x in own["prompt"])}
        item = {"id": key, "group": f"test-{digest(variables or own['prompt'])}"} | own
        yield f"result {number}", beside(item, extra, "vars."), list(_labels(result))
    if errors:
        source.notice(f"Left out of {source.name}, for having no output: {counted(errors, 'result')}.")


def _labels(result: Mapping[str, Any]) -> Iterator[Said]:
    """Assertions that share a metric pass together or not at all. A grader's error is a failure, never a fail."""
    checks = defaultdict(list)
    for check in (result.get("gradingResult") or {}).get("componentResults") or []:
        if assertion := check.get("assertion"):
            checks[assertion.get("metric") or _name(assertion), assertion["type"] == "human"].append(check)
    for (criterion, by_hand), parts in checks.items():
        rater, kind = ("promptfoo user", "human") if by_hand else ("promptfoo", "judge")
        reason = "\n".join(part.get("comment") or part.get("reason") or "" for part in parts)
        broken = result.get("failureReason") == ERROR or any(
            (x.get("metadata") or {}).get("graderError") for x in parts
        )
        if broken and not by_hand:
            yield Said(criterion, rater, "", kind, reason, state="failed")
        else:
            yield Said(criterion, rater, "pass" if all(part["pass"] for part in parts) else "fail", kind, reason)


def _name(assertion: Mapping[str, Any]) -> str:
    return re.sub(r"\W", "-", assertion["type"])


TOOL = Tool("promptfoo results", lambda keys: "evalId" in keys, _read, metadata=("system",))
