"""What a model's name says about how far its scores can be trusted."""

import re

from annotation.errors import quoted
from annotation.files.rows import as_text
from annotation.models import Project

ITEMS_READ = 2000
FAMILIES = {
    "GPT": r"gpt|openai|davinci|^o\d\b|/o\d\b",
    "Claude": r"claude|anthropic|\b(opus|sonnet|haiku)\b",
    "Gemini": r"gemini|gemma|\b(palm|bard)\b",
    "DeepSeek": r"deepseek",
    "Llama": r"(?<!o)llama|vicuna|alpaca|koala",
    "Mistral": r"mi[sx]tral|ministral|codestral|magistral",
    "Qwen": r"qwen|\bqwq\b",
    "Phi": r"\bphi\b|\bphi\d",
    "Grok": r"grok",
    "Command": r"\bcommand\b|cohere",
}
# A date, a build number, a digest, or the size that names one set of open weights.
PINNED = re.compile(r"\d{4}-?\d\d-?\d\d|[-@_]\d{3,4}\b|sha256|[:@][0-9a-f]{7,}|\d[bm]\b")


def family(model: str) -> str:
    """For a name that is not known, its first word."""
    name = model.casefold().strip()
    known = (title for title, pattern in FAMILIES.items() if re.search(pattern, name))
    return next(known, re.split(r"[\W_\d]", name.rpartition("/")[2])[0] or name)


def cautions(project: Project, model: str) -> list[str]:
    found = []
    if "latest" in model.casefold() or not PINNED.search(model.casefold()):
        found.append(
            f"{quoted(model)} does not look pinned. If the provider moves the name to another model, the verdict will "
            "no longer hold. Use a dated name where there is one."
        )
    fields = list(project.fields.filter(shown=False).exclude(system_of="").values_list("name", flat=True))
    items = project.items.order_by("pk")[: ITEMS_READ if fields else 0]
    systems = {as_text(item.values.get(name)) for item in items for name in fields}
    if kin := sorted(system for system in systems if system and family(system) == family(model)):
        found.append(
            f"The judge is of one model family with {', '.join(map(quoted, kin[:3]))}, which wrote answers here. "
            "Models tend to favour their own kind; a bias audit measures that."
        )
    return found
