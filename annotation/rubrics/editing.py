"""A rubric on its way through the editor: plain values that need not make sense yet."""

from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from typing import Any

from django.utils.text import slugify

from annotation.files.documents import Path, check_document
from annotation.rubrics.levels import meaning
from annotation.rubrics.schema import Rubric
from annotation.text import storable

Draft = dict[str, Any]
# Each kind of part: its texts (the first is always in the form), its tick boxes, and the list of parts inside it.
SHAPES: dict[str, tuple[tuple[str, ...], tuple[str, ...], str]] = {
    "rubric": (("title", "guidelines"), (), "criteria"),
    "criteria": (("key", "name", "question", "scale", "rationale", "first", "second"), (), "levels"),
    "levels": (("label", "name", "anchor"), ("passes", "fatal"), "examples"),
    "examples": (("text", "why", "item"), ("people_only",), ""),
}
NOUNS = {"criteria": "Criterion", "levels": "level", "examples": "example"}


def read_draft(sent: Mapping[str, Any], kind: str = "rubric", prefix: str = "") -> Draft:
    """An input's name is the way to its value, as in `criteria.0.levels.1.anchor`."""
    texts, ticks, inner = SHAPES[kind]
    part: Draft = {name: storable(sent.get(prefix + name, "")).replace("\r\n", "\n") for name in texts}
    part |= {name: prefix + name in sent for name in ticks}
    if kind == "criteria":
        part["compare"] = [part.pop("first"), part.pop("second")]
    if inner:
        prefixes = takewhile(lambda x: x + SHAPES[inner][0][0] in sent, (f"{prefix}{inner}.{n}." for n in count()))
        part[inner] = [read_draft(sent, inner, x) for x in prefixes]
    return part


def rearrange(draft: Draft, verb: str, way: str) -> str:
    """Add to the list at `way`, or remove or move the part there. Return the way to what should get the focus."""
    for where, kind, parts in _lists(draft, "rubric", ""):
        if verb == "add" and way == where:
            parts.append(_new(kind, parts))
            return f"{where}.{len(parts) - 1}"
        for index in range(len(parts)):
            if way == f"{where}.{index}" and verb in ("remove", "up", "down"):
                part = parts.pop(index)
                to = min(max(index + {"up": -1, "down": 1}.get(verb, 0), 0), len(parts) - (verb == "remove"))
                if verb != "remove":
                    parts.insert(to, part)
                return f"{where}.{to}"
    return ""


def as_document(draft: Draft) -> Draft:
    """Without what is empty, and what the criterion's scale does not use."""
    criteria = []
    for number, criterion in enumerate(draft["criteria"], 1):
        key = criterion["key"].strip() or slugify(criterion["name"], allow_unicode=True).replace("-", "_")[:60].strip(
            "_"
        )
        levels = [
            _filled(level | {"examples": [_filled(x) for x in level["examples"] if (x["text"] + x["why"]).strip()]})
            for level in criterion["levels"]
        ]
        used = {
            "key": key or f"criterion_{number}",
            "compare": [name for name in criterion["compare"] if name.strip()] * (criterion["scale"] == "pairwise"),
            "rationale": criterion["rationale"] * (criterion["rationale"] == "required"),
            "levels": levels * (criterion["scale"] != "text"),
        }
        criteria.append(_filled(criterion | used))
    return _filled(draft | {"criteria": criteria})


def check_draft(draft: Draft) -> Rubric:
    def place(path: Path) -> str:
        steps = [
            f"{NOUNS[str(kind)]} {int(n) + 1}" for kind, n in zip(path[::2], path[1::2], strict=False) if kind in NOUNS
        ]
        return f"{', '.join(steps) or 'The rubric'}: "

    return check_document(as_document(draft), Rubric, place=place)


def _filled(part: Draft) -> Draft:
    return {name: value for name, value in part.items() if value}


def _lists(part: Draft, kind: str, prefix: str) -> Iterator[tuple[str, str, list[Draft]]]:
    if inner := SHAPES[kind][2]:
        yield prefix + inner, inner, part[inner]
        for index, child in enumerate(part[inner]):
            yield from _lists(child, inner, f"{prefix}{inner}.{index}.")


def _new(kind: str, others: list[Draft]) -> Draft:
    new = read_draft({}, kind)
    if kind == "criteria":
        levels = [("0", "No", False), ("1", "Yes", True)]
        new["scale"] = "ordinal"
        new["levels"] = [_new("levels", []) | {"label": x, "name": name, "passes": ok} for x, name, ok in levels]
    if kind == "levels":
        last = meaning(others[-1]["label"]) if others else -1.0
        new["label"] = f"{last + 1:g}" if isinstance(last, float) else f"level {len(others) + 1}"
    return new
