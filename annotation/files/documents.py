"""YAML files that people write by hand: rubrics and judges."""

import unicodedata
from collections.abc import Callable
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from annotation.errors import Refusal, quoted
from annotation.files.source import Source
from annotation.text import storable

LIMIT_MB = 1
MAX_DEPTH = 20
MAX_VALUES = 100_000
PROSE = ("anchor", "question", "name", "title", "guidelines", "instructions", "text", "why")

Path = tuple[str | int, ...]


def _check_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not 0 < len(name) <= 60 or not name[0].isalnum() or not all(c.isalnum() or c in "_-. " for c in name):
        raise ValueError(f"{quoted(name)} cannot be a name. Use up to 60 letters, digits, spaces, _, - and .")
    return name


Name = Annotated[str, AfterValidator(_check_name)]
AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


def or_just(key: str) -> BeforeValidator:
    """A line of text stands for a mapping with only this key."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


class Document(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, frozen=True, defer_build=True)


D = TypeVar("D", bound=Document)


def read_document(source: Source, schema: type[D]) -> D:
    """Every value is read as the text that was typed, so that `No`, `off` and `007` stay what they are."""
    try:
        root = yaml.compose(source.text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "Indent with spaces, and put quotes around text that holds a colon, a question mark or a bracket."
        raise source.refusal(f"line {line}", f"this is not valid YAML: {error.problem}. {hint}") from None
    except yaml.YAMLError as error:
        raise Refusal(f"{source.name}: this is not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise Refusal(f"{source.name}: values are nested more than {MAX_DEPTH} deep.") from None
    if root is None:
        raise Refusal(f"{source.name}: the file is empty.")
    lines: dict[Path, int] = {}

    def place(path: Path) -> str:
        return f"{source.name}, line {next(lines[path[:n]] for n in range(len(path), -1, -1) if path[:n] in lines)}: "

    return check_document(_plain(root, (), source, lines), schema, place=place)


def check_document(values: Any, schema: type[D], *, place: Callable[[Path], str] = lambda path: "") -> D:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and is the more useful of the two to hear about.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise Refusal(f"{place(first['loc'])}{_cause(first, schema)}.") from None


def _plain(node: yaml.Node, path: Path, source: Source, lines: dict[Path, int]) -> Any:
    lines[path] = node.start_mark.line + 1
    if len(path) > MAX_DEPTH or len(lines) > MAX_VALUES:
        limits = f"{MAX_VALUES:,} values, nested {MAX_DEPTH} deep"
        raise source.refusal(f"line {lines[path]}", f"the file is past the limit of {limits}.")
    if isinstance(node, yaml.ScalarNode):
        return storable(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(child, (*path, index), source, lines) for index, child in enumerate(node.value)]
    in_braces = isinstance(node, yaml.MappingNode) and node.flow_style
    values: dict[str, Any] = {}
    prose: tuple[str, int] | None = None
    for key, value in node.value:
        name, line = (
            str(key.value).strip().lower() if isinstance(key, yaml.ScalarNode) else "?",
            key.start_mark.line + 1,
        )
        no_colon = ":" not in source.text[key.end_mark.index : value.start_mark.index] and not value.value
        if in_braces and prose and no_colon and name not in ("passes", "fatal", "people_only"):
            # In `{anchor: True, but vague.}` YAML ends the text at the comma. The writer did not.
            values[prose[0]] = " ".join(source.text[prose[1] : key.end_mark.index].split())
            continue
        if (*path, name) in lines:
            raise source.refusal(f"line {line}", f"the key {quoted(name)} is given twice.")
        unquoted = isinstance(value, yaml.ScalarNode) and value.style is None
        prose = (name, value.start_mark.index) if unquoted and name in PROSE else None
        if in_braces and no_colon:
            raise source.refusal(f"line {line}", f"{quoted(key.value)} has no value. Quote text that holds a comma.")
        plain = _plain(value, (*path, name), source, lines)
        lines[*path, name] = line
        if not (unquoted and name != "label" and plain in ("", "~", "null")):
            values[name] = plain
    return values


def _cause(error: ErrorDetails, schema: type[Document]) -> str:
    key = next((str(step) for step in reversed(error["loc"]) if isinstance(step, str)), "the file")
    match error["type"]:
        case "missing":
            return f"`{key}` is missing"
        case "extra_forbidden":
            described = schema.model_json_schema()
            known = [name for part in (described, *described.get("$defs", {}).values()) for name in part["properties"]]
            near = get_close_matches(key, set(known) - {key}, n=1)
            return f"{quoted(key)} is not a key here" + (f"; perhaps you meant `{near[0]}`" if near else "")
        case "value_error":
            return str(error["ctx"]["error"]).removesuffix(".")
        case "model_type":
            return f"expected `key: value` pairs in {key}" + (", as in `{label: 1}`" if key == "levels" else "")
    given = f", not {quoted(error['input'])}" if isinstance(error["input"], str) else ""
    return f"`{key}`: {error['msg'][0].lower()}{error['msg'][1:].replace(' after validation', '')}{given}"
