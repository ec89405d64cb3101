"""Rubrics to start from."""

from functools import cache
from pathlib import Path

from annotation.files.documents import read_document
from annotation.files.source import Source
from annotation.rubrics.schema import Rubric

NAMES = ("answer-quality", "grounded-answer", "safety", "pairwise-preference", "patient-and-clinician")


@cache
def starters() -> dict[str, Rubric]:
    texts = {name: Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8") for name in NAMES}
    return {name: read_document(Source(name, text), Rubric) for name, text in texts.items()}
