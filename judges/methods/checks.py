"""Deterministic checks. An item passes if every check holds."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice

from markdown_it import MarkdownIt

from annotation.errors import Refusal, quoted
from annotation.models import CriterionVersion, Item
from annotation.rubrics.merit import merits
from annotation.text import storable
from judges.methods.judgement import Judgement, Scorer, text_of
from judges.methods.patterns import compiled_pattern, compiled_schema
from judges.versions.schema import ChecksSpec

MOST_FAULTS = 10
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)


def outcome_levels(spec: ChecksSpec, criterion: CriterionVersion) -> tuple[int, int]:
    """The levels for an item that passes and one that fails: those named, else the best and the worst."""
    order = merits(criterion)
    if order is None and not (spec.if_passed and spec.if_failed):
        raise Refusal(f"No level of {criterion.key} is marked as passing. Name the levels for a pass and for a fail.")
    order = order or []
    passed = criterion.answer_named(spec.if_passed) if spec.if_passed else order.index(max(order))
    failed = criterion.answer_named(spec.if_failed) if spec.if_failed else order.index(min(order))
    if passed == failed:
        raise Refusal("A pass and a fail would both get the same level.")
    return passed, failed


def checks_scorer(spec: ChecksSpec, criterion: CriterionVersion) -> Scorer:
    passed, failed = outcome_levels(spec, criterion)

    def score(item: Item, sample: str) -> Judgement:
        for name in filter(None, [spec.field, spec.equals_field]):
            if text_of(item, name) is None:
                return Judgement(None, f"The item has no field {quoted(name)}.")
        faults = list(islice(_faults(spec, item), MOST_FAULTS))
        return Judgement(failed if faults else passed, storable(" ".join(faults)) or "Every check holds.")

    return score


def normalised(text: str, ignore: Collection[str]) -> str:
    """Always the same for the ways to encode a letter, a line break or a quotation mark, and for space at the ends."""
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").translate(STRAIGHT_QUOTES)
    if "accents" in ignore:
        text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))
    if "case" in ignore:
        text = text.casefold()
    if "punctuation" in ignore:
        text = re.sub(r"[^\w\s]", _unless_punctuation, text)
    if "articles" in ignore:
        text = re.sub(r"(?i)\b(an?|the)\s+", "", text)
    return " ".join(text.split()) if "spacing" in ignore else text.strip()


def _unless_punctuation(found: re.Match[str]) -> str:
    """A sign or a decimal mark is part of its number: -1.5 is not 15."""
    text, at = found.string, found.start()
    in_number = found[0] in "-.," and text[at + 1 : at + 2].isdigit()
    return found[0] if in_number or not unicodedata.category(found[0]).startswith("P") else ""


def _faults(spec: ChecksSpec, item: Item) -> Iterator[str]:
    """A reference may be metadata, so no message quotes it."""
    text = text_of(item, spec.field) or ""
    plain = normalised(text, spec.ignore)
    if spec.equals and plain not in {normalised(wanted, spec.ignore) for wanted in spec.equals}:
        yield f"It is not {' or '.join(map(quoted, spec.equals[:5]))}."
    if spec.equals_field and plain != normalised(text_of(item, spec.equals_field) or "", spec.ignore):
        yield f"It differs from the field {quoted(spec.equals_field)}."
    yield from (f"It lacks {quoted(x)}." for x in spec.required if not _holds(plain, x, spec.ignore))
    yield from (f"It says {quoted(x)}." for x in spec.forbidden if _holds(plain, x, spec.ignore))
    yield from (f"It does not match {quoted(x)}." for x in spec.must_match if not compiled_pattern(x).search(text))
    yield from (f"It matches {quoted(x)}." for x in spec.must_not_match if compiled_pattern(x).search(text))
    if spec.headings:
        yield from _outline_faults(spec, text)
    if spec.json_schema:
        yield from _json_faults(spec.json_schema, text)


def _holds(text: str, phrase: str, ignore: Collection[str], *, at_start: bool = False) -> bool:
    """As whole words, in scripts that part their words."""
    phrase = normalised(phrase, ignore) or phrase

    def is_parted(character: str) -> bool:
        return character.isalnum() and unicodedata.east_asian_width(character) != "W" and not "฀" <= character <= "໿"

    pattern = r"(?<!\w)" * is_parted(phrase[0]) + re.escape(phrase) + r"(?!\w)" * is_parted(phrase[-1])
    return bool((re.match if at_start else re.search)(pattern, text))


def _outline_faults(spec: ChecksSpec, text: str) -> Iterator[str]:
    """Other headings may stand between those that are asked for."""
    sections: list[tuple[str, list[str]]] = []
    tokens = MarkdownIt("commonmark", {"html": False}).parse(text)
    for opening, token in zip(tokens, tokens[1:], strict=False):  # noqa: RUF007
        words = "".join(" " if x.type.endswith("break") else x.content for x in token.children or [])
        if opening.type == "heading_open":
            sections.append((normalised(words, spec.ignore).rstrip(":"), []))
        elif opening.type == "paragraph_open" and opening.level == 0 and sections:
            sections[-1][1].append(normalised(words, spec.ignore))
    titles, reached = [title for title, _ in sections], 0
    for wanted in spec.headings:
        title, name = normalised(wanted.heading.lstrip("# "), spec.ignore).rstrip(":"), quoted(wanted.heading)
        if title not in titles[reached:]:
            yield f"The heading {name} is {'out of order' if title in titles else 'missing'}."
            continue
        reached = titles.index(title, reached) + 1
        paragraphs = sections[reached - 1][1] or [""]
        starts = (any(_holds(x, start, spec.ignore, at_start=True) for start in wanted.starts_with) for x in paragraphs)
        if wanted.starts_with and not all(starts):
            yield f"Under {name}, not every paragraph starts with {' or '.join(map(quoted, wanted.starts_with[:5]))}."


def _json_faults(schema: str, text: str) -> Iterator[str]:
    fenced = FENCED.fullmatch(text.strip())
    try:
        value = json.loads(fenced[1] if fenced else text, parse_constant=_no_constant)
        errors = list(islice(compiled_schema(schema).iter_errors(value), 3))
    except (ValueError, RecursionError) as error:
        yield f"It is not JSON: {str(error)[:100]}."
    else:
        yield from (f"At /{'/'.join(map(str, x.instance_path))[:100]}: {x.message[-200:]}." for x in errors)


def _no_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}")
