"""Rubrics to start from."""

from functools import cache
from pathlib import Path

from annotation.errors import Refusal, quoted
from annotation.files.documents import read_document
from annotation.files.source import Source
from annotation.rubrics.schema import Rubric

NAMES = ("answer-quality", "grounded-answer", "safety", "pairwise-preference", "patient-and-clinician")


@cache
def starters() -> dict[str, Rubric]:
    return {name: read_document(starter_source(name), Rubric) for name in NAMES}


def starter_source(name: str) -> Source:
    if name not in NAMES:
        raise Refusal(f"There is no starter named {quoted(name)}. There are: {', '.join(NAMES)}.")
    return Source(name, Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8"))
