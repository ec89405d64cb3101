"""A first mapping of a file, for a person to confirm. Nothing is imported on a guess."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from annotation.files.importing.mapping import NOT_FIELDS, Column, Kind, Mapping, Role
from annotation.files.importing.preview import JOINERS, Preview, rests
from annotation.files.reading.grid import SHEET, TOTALS
from annotation.files.rows import LABEL_COLUMNS
from annotation.models import Project
from annotation.rubrics.levels import find_level, meaning
from annotation.rubrics.queries import current_criteria


def _words(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(words)})(?![a-z])", re.IGNORECASE)


NAMES: dict[Role, tuple[str, ...]] = {
    "rater": ("rater", "annotator", "annotator_id", "rater_id", "reviewer", "labeler", "labeller", "coder"),
    "criterion": ("criterion", "criteria", "metric", "aspect", "dimension"),
    "label": ("label", "score", "rating", "grade", "value", "verdict"),
    "rationale": ("rationale", "reason", "reasoning", "explanation", "comment"),
    "kind": ("kind",),
    "replicate": ("replicate",),
    "state": ("state",),
}
FINAL = _words("final", "gold", "consensus", "adjudicated", "majority", "truth", "resolved", "agreed")
JUDGE = _words("judge", "llm", "ai", "auto", "model", "gpt", "chatgpt", "claude", "gemini", "llama", "mistral", "qwen")
REASON = _words("rationale", "reason", "reasoning", "explanation", "comments?", "notes?", "why")
TELLING = _words(
    "model", "system", "provider", "source", "version", "variant", "topic", "category", "tags?", "language", "date",
    "time", "timestamp", "created", "updated", "id", "tokens", "latency", "cost", "score", "label", "expected",
)  # fmt: skip
# Worked out from the raters' columns or from the item, so no rater.
DERIVED = re.compile(
    rf"({'|'.join(TOTALS)}|std|stdev|sd|variance|min|max|count|turns|length)([\W_]*(score|rating|label)s?)?\W*",
    re.IGNORECASE,
)
ID = _words("id", "key", "uuid")
TEXTS = ("question", "prompt", "input", "answer", "response", "reply", "output", "text")
GROUPS = ("group", "conversation_id", "session_id", "thread_id", "prompt_id", "question_id", "chat_id")


def guess_kind(name: str) -> Kind:
    return "final" if FINAL.search(name) else "judge" if JUDGE.search(name) else "human"


def guess_mapping(found: Preview, project: Project | None) -> Mapping:
    id_column = guess_id(found)
    names = [name for name in found.columns if name != id_column and name not in NOT_FIELDS]
    labels = {} if found.from_tool else _by_row(found, names, project) or _by_column(found, names, project)
    with_labels = bool(labels) or found.has_labels
    with_text = found.has_items and not (with_labels and found.items_are_known(project, id_column))
    known = {field.name.casefold(): field.shown for field in project.fields.all()} if project else {}

    def role(name: str) -> Role:
        if not with_text or (labels and found.differs_within_items(name, id_column)):
            return "ignore"
        is_tag = TELLING.search(name) and max(map(len, found.columns[name])) < 60
        telling = (
            name in found.metadata or REASON.search(name) or FINAL.search(name) or DERIVED.fullmatch(name) or is_tag
        )
        return "shown" if known.get(name.casefold(), not telling) else "metadata"

    columns = {name: labels.get(name) or Column(role=role(name)) for name in names}
    group = found.find(*(name for name in GROUPS if name != id_column.casefold())) if with_text else ""
    return settled(found, id_column=id_column, group=group, columns=columns)


def settled(found: Preview, *, id_column: str, group: str, columns: dict[str, Column]) -> Mapping:
    """With these columns. One that first appears further down the file has been seen by nobody, so it is hidden."""
    roles = {column.role for column in columns.values()}
    with_text = not roles.isdisjoint(["shown", "metadata"])
    later = [name for name in LABEL_COLUMNS[3:] if name not in found.columns and name not in roles]
    return Mapping(
        reading=found.reading,
        id=id_column,
        group=group,
        columns=columns | {name: Column.model_validate({"role": name}) for name in later if "label" in roles},
        rest="metadata" if with_text else "ignore",
        with_items=with_text or bool(group),
        with_labels=found.has_labels or not roles.isdisjoint(["label", "human", "judge", "final"]),
    )


def guess_id(found: Preview) -> str:
    usual = ("item", "id") if found.find("rater") else ("id", "item")
    like_ids = sorted((x for x in found.columns if ID.search(x)), key=lambda x: -len(set(found.columns[x])))
    return found.find(*usual, "item_id", "original_id", *like_ids) or next(iter(found.columns), "")


def _by_row(found: Preview, names: Sequence[str], project: Project | None) -> dict[str, Column]:
    """A column names the rater. The labels are in one column, or in one for each criterion."""
    keys = {version.key.casefold() for version in current_criteria(project)} if project else set()
    if not (rater := found.find(*NAMES["rater"]) or _sheet_as_rater(found, keys)):
        return {}
    columns = {name: Column(role=role) for role, usual in NAMES.items() if (name := found.find(*usual))}
    columns[rater] = Column(role="rater")
    if not found.find(*NAMES["rationale"]):
        columns |= own_reasons(found, guess_id(found), keys)
    if found.find(*NAMES["criterion"]) and found.find(*NAMES["label"]):
        return columns
    others = [name for name in names if name not in columns or name.casefold() in keys]
    holders = [x for x in others if x.casefold() in keys] or [
        x for x in others if _holds_labels(found, x, project) and found.differs_within_items(x, guess_id(found))
    ]
    if not holders and not found.find(*NAMES["label"]):
        holders = [name for name in others if _holds_labels(found, name, project)]
    columns |= {name: Column(role="label", criterion=name) for name in holders}
    return columns if any(column.role == "label" for column in columns.values()) else {}


def _sheet_as_rater(found: Preview, keys: Iterable[str]) -> str:
    """Raters' sheets have items in common, or name no rater in their header. Those of months have neither."""
    sheet = found.find(SHEET)
    is_rater = sheet and (found.differs_within_items(sheet, guess_id(found)) or found.find(*keys, *NAMES["label"]))
    return sheet if is_rater else ""


def own_reasons(found: Preview, id_column: str, taken: Iterable[str]) -> dict[str, Column]:
    """With a row for each rater, notes that differ between an item's rows are no part of the item."""
    others = found.columns.keys() - map(found.find, taken)
    names = [x for x in found.columns if x in others and REASON.search(x) and found.differs_within_items(x, id_column)]
    return {name: Column(role="rationale") for name in names[:1]}


def explained(name: str) -> str:
    """What a column of reasons is about: `ana` for `Ana’s notes`. Empty for any other column."""
    words = list(REASON.finditer(name))
    about = name[: words[-1].start()] + name[words[-1].end() :] if words else ""
    return re.sub("['’]s$", "", about.strip(JOINERS))


def _by_column(found: Preview, names: Sequence[str], project: Project | None) -> dict[str, Column]:
    """A column for each rater, or for each rater and criterion. Raters' columns share labels, or use the rubric's."""
    possible = [x for x in names if x != SHEET and not DERIVED.fullmatch(x) and _holds_labels(found, x, project)]
    used = {x: {meaning(cell) for cell in found.columns[x] if cell} for x in possible}
    shared = Counter(value for values in used.values() for value in values)
    criteria = current_criteria(project) if project else []
    shared.update(meaning(level.label) for version in criteria for level in version.levels)
    holders = [name for name, values in used.items() if any(shared[value] > 1 for value in values)]
    keys = [version.key for version in criteria]
    if not any(any(rests(name, keys)) for name in holders):
        keys = _criteria_in_names(holders)
    columns = {}
    for name in holders:
        criterion, rater = next(((key, rest) for key, rest in rests(name, keys) if rest), ("", name))
        columns[name] = Column(role=guess_kind(rater), rater=rater, criterion=criterion)
    for name in (name for name in names if name not in columns and explained(name)):
        whose = next((x for x, _ in rests(explained(name), holders)), None)
        by = next((x for x, _ in rests(explained(name), {column.rater for column in columns.values()})), None)
        if whose or by:
            criterion = columns[whose].criterion if whose else ""
            columns[name] = Column(role="rationale", rater=columns[whose].rater if whose else by, criterion=criterion)
    return columns


def _criteria_in_names(names: Sequence[str]) -> list[str]:
    """Where names such as `accuracy_ana` form a grid, its shorter side."""
    parts = [re.split(f"[{re.escape(JOINERS.replace('-', ''))}]+", name.strip(JOINERS), maxsplit=1) for name in names]
    sides = [Counter(pair[side] for pair in parts if len(pair) == 2) for side in (0, 1)]
    recurring = [[word for word, count in side.items() if count > 1] for side in sides]
    return min(recurring, key=len) if min(map(len, recurring)) > 1 else []


def _holds_labels(found: Preview, name: str, project: Project | None) -> bool:
    cells = [cell for cell in found.columns[name] if cell]
    if not cells or max(map(len, cells)) > 40 or name.casefold() in TEXTS or REASON.search(name) or ID.search(name):
        return False
    values = {meaning(cell) for cell in cells}
    levels = [level for version in current_criteria(project) for level in version.levels] if project else []
    fitting = sum(any(find_level([level], cell) for level in levels) for cell in set(cells))
    numbers = all(isinstance(value, float) and abs(value) <= 100 for value in values)
    return 2 * fitting > len(set(cells)) or numbers or len(values) <= min(12, max(3, len(cells) // 2))
