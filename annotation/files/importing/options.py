"""A mapping from options, as the command and the API take them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from annotation.errors import Refusal, quoted
from annotation.files.importing.guess import explained, guess_id, guess_mapping, own_reasons
from annotation.files.importing.mapping import ABOUT_A_LABEL, KINDS, Column, Kind, Mapping, Planned, Reading, Words
from annotation.files.importing.preview import Preview, preview, rests
from annotation.files.reading.grid import ID_NAMES, SHEET
from annotation.files.rows import RESERVED
from annotation.files.source import Source
from annotation.models import Project
from annotation.rubrics.queries import current_criteria

Brings = Literal["items", "labels", "both"]
FLAGS = {"human": "people", "judge": "judges", "final": "final"}


@dataclass(frozen=True)
class Options:
    """`docs/files.md` says what each means. A list may be text parted by commas. Pairs are written as `name=value`."""

    id: str = ""
    group_by: str = ""
    metadata: str | Sequence[str] = ""
    ignore: str | Sequence[str] = ""
    people: str | Sequence[str] = ""
    judges: str | Sequence[str] = ""
    final: str | Sequence[str] = ""
    column: Sequence[str] = ()
    criterion: Sequence[str] = ()
    read_as: Sequence[str] = ()
    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    replace: bool = False
    final_saw_judges: bool = False

    def listed(self, option: str) -> list[str]:
        given = getattr(self, option)
        return [name.strip() for name in (given.split(",") if isinstance(given, str) else given) if name.strip()]

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: kind for kind in KINDS for name in self.listed(FLAGS[kind])}


@dataclass
class Plan:
    files: list[Planned]
    words: Words
    # What the options name, and so must turn up: a misspelt column would be shown, and a misspelt judge be a person.
    columns: list[str] = field(default_factory=list)
    raters: list[str] = field(default_factory=list)


def plan_import(project: Project | None, files: Sequence[tuple[Source, Brings]], options: Options) -> Plan:
    if not files:
        raise Refusal("Give a file of items, a file of labels, or both.")
    criteria = {name.strip(): key.strip() for name, _, key in (x.rpartition("=") for x in options.criterion)}
    read_as = {"": dict(_pair(text, "--read-as 'N/A=(missing)'") for text in options.read_as)}
    words = Words(criteria=criteria, read_as=read_as, replace=options.replace)
    words.final_saw_judges = options.final_saw_judges
    keys = [*filter(None, criteria), *(version.key for version in current_criteria(project))] if project else None
    reading = Reading(encoding=options.encoding, separator=options.separator, sheet=options.sheet, id=options.id)
    alone = all(brings != "items" for _, brings in files)
    plan, by_column = Plan([], words), set[str]()
    for source, brings in files:
        found = preview(source, reading)
        columns = {} if found.from_tool else _rater_columns(found, options, keys, by_column)
        plan.files.append((source, _mapping(project, found, brings, options, columns, keys or [], alone=alone)))
    words.kinds = {name: kind for name, kind in options.kinds.items() if name not in by_column}
    plan.raters = list(words.kinds)
    plan.columns = [*filter(None, [options.group_by]), *options.listed("metadata"), *options.listed("ignore")]
    return plan


def _mapping(
    project: Project | None,
    found: Preview,
    brings: Brings,
    options: Options,
    columns: dict[str, Column],
    keys: Sequence[str],
    *,
    alone: bool,
) -> Mapping:
    if brings != "items" and not found.from_tool:
        columns = _label_columns(found, options, columns, keys, required=brings == "labels", project=project)
    with_labels = brings != "items" and (bool(columns) or found.has_labels)
    usual = ("item", "id") if with_labels and not found.from_tool else ("id", "item")
    # Beside a file of items whose id has another name, a file of labels may still say `item`.
    id_column = found.find(options.id, *["item"] * (with_labels and not alone)) if options.id else found.find(*usual)
    if not id_column:
        raise Refusal(f"{found.lacks(options.id or usual[0])} Say which one names the item with --id.")
    if brings == "labels":  # Such a file brings its items where they would otherwise have no text.
        wanted = bool(options.metadata) or (found.from_tool and not found.items_are_known(project, id_column))
        with_text = alone and wanted and found.has_items
    else:
        no_text = {id_column, *columns, "source", SHEET}
        with_text = found.has_items and not (with_labels and set(found.columns) <= no_text)
    hidden = [*(name for name in found.metadata if name not in columns), *options.listed("metadata")] * with_text
    columns |= {found.find(name) or name: Column(role="metadata") for name in hidden}
    columns |= {found.find(name) or name: Column(role="ignore") for name in options.listed("ignore")}
    group = found.find(options.group_by) or options.group_by * with_text
    return Mapping(
        reading=found.reading,
        id=id_column,
        group=group,
        columns=columns,
        rest="shown" if with_text else "ignore",
        with_items=with_text or (alone and bool(group)),
        with_labels=with_labels,
    )


def _rater_columns(found: Preview, options: Options, keys: Sequence[str] | None, used: set[str]) -> dict[str, Column]:
    """The columns of the raters that the options name: alone, or joined to a criterion. With no rubric, to any."""
    columns = {}
    criteria = {key.casefold() for key in keys or ()}

    def owner(name: str, rest: str) -> dict[str, str]:
        criterion, rater = next((x for x in rests(name, keys or ()) if x[1] and not rest), (rest, name))
        return {"rater": rater, "criterion": criterion}

    for column in (name for name in found.columns if name not in RESERVED):
        about = list(rests(explained(column), options.kinds))
        for name, rest in rests(column, options.kinds):
            if not rest or rest.casefold() in criteria or (keys is None and not about):
                columns[column] = Column(role=options.kinds[name], **owner(name, rest))
                used.add(name)
                break
        else:
            for name, rest in about[:1]:
                columns[column] = Column(
                    role="rationale", **owner(name, rest * (keys is None or rest.casefold() in criteria))
                )
    return columns


def _label_columns(
    found: Preview,
    options: Options,
    by_rater: dict[str, Column],
    keys: Sequence[str],
    *,
    required: bool,
    project: Project | None,
) -> dict[str, Column]:
    given = [_pair(text, "--column rater=annotator") for text in options.column]
    if unknown := [role for role, _ in given if role not in ("label", *ABOUT_A_LABEL)]:
        raise Refusal(f"A column can be the label, {', '.join(ABOUT_A_LABEL)}, but not {quoted(unknown[0])}.")
    if absent := [name for _, name in given if not found.find(name)]:
        raise found.lacks(absent[0])
    holders = [found.find(name) for role, name in given if role == "label"]
    about = {role: role for role in ABOUT_A_LABEL} | {role: found.find(x) for role, x in given if role != "label"}
    columns = {name: Column.model_validate({"role": role}) for role, name in about.items()}
    if by_rater:
        return {name: x for name, x in columns.items() if x.role == "criterion" and found.find(name)} | by_rater
    holders = holders or [*filter(None, [found.find("label")])]
    by_criterion = holders if len(holders) > 1 else [] if holders else [*filter(None, map(found.find, keys))]
    if found.find(about["rater"]) and (holders or by_criterion):
        if not (required or found.find(about["rationale"])):
            taken = [*about.values(), *holders, *by_criterion]
            if reasons := own_reasons(found, found.find(options.id) or guess_id(found), taken):
                columns = {name: x for name, x in columns.items() if x.role != "rationale"} | reasons
        return columns | {x: Column(role="label", criterion=x * bool(by_criterion)) for x in by_criterion or holders}
    hint = _hint(found, project, options, with_text=not required)
    if required or (hint and not (options.kinds or options.metadata or options.ignore)):
        missing = [name for name in ("rater", "label") if not found.find(name)]
        advice = hint or " Say which columns hold labels with --people and --judges, or with --column."
        raise Refusal(f"{found.lacks(*missing)}{advice}{'' if required else ' If it has none, pass it as --items.'}")
    return {}


def _hint(found: Preview, project: Project | None, options: Options, *, with_text: bool) -> str:
    """The options that a guess would come to."""
    guessed = guess_mapping(found, project)
    flags = [
        f"--{FLAGS[kind]} {shlex.quote(','.join(dict.fromkeys(x.rater for x in named.values())))}"
        for kind in KINDS
        if (named := guessed.named(kind))
    ]
    flags = flags or [
        f"--column {shlex.quote(f'{column.role}={name}')}"
        for name, column in guessed.named("label", *ABOUT_A_LABEL).items()
        if name != column.role
    ]
    if not flags:
        return ""
    if not options.id and guessed.id not in ID_NAMES:
        flags.insert(0, f"--id {shlex.quote(guessed.id)}")
    if with_text and (hidden := [name for name in guessed.named("metadata") if name not in found.metadata]):
        flags.append(f"--metadata {shlex.quote(','.join(hidden))}")
    return f" If this guess at its labels is right, add: {' '.join(flags)}."


def _pair(text: str, example: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name.strip():
        raise Refusal(f"{quoted(text)} must be a pair, as in {example}.")
    return name.strip(), value.strip()
