"""The `markdown` template filter. HTML in the text stays text, and no image is fetched."""

import re

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

LONGEST = 100_000  # characters; anything longer is shown as plain text

NOT_EMPHASIS = re.compile(r"_+|(?<=[A-Za-z0-9)\]])\*+(?=[A-Za-z0-9(\[])")


def _keep_operators(state: StateInline, silent: bool) -> bool:
    """In `2*3*4` and `__init__` the marks are part of what is being judged."""
    found = NOT_EMPHASIS.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


def _mark_blocks(state: StateCore) -> None:
    """A list keeps its numbers, and each block runs in the direction of its own script."""
    for token in state.tokens:
        if token.nesting == 1 and token.level == 0:
            token.attrSet("dir", "auto")
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)


# A rater has to see what a judge sees, so links, backslashes and entities stay as they were written.
parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
parser.disable(["image", "link", "reference", "autolink", "entity", "escape"])
parser.inline.ruler.before("emphasis", "operators", _keep_operators)
parser.core.ruler.push("blocks", _mark_blocks)
register = template.Library()


@register.filter
def markdown(text: str) -> SafeString:
    if len(text) > LONGEST:
        return format_html("<pre>{}</pre>", text)
    # The Content-Security-Policy forbids style attributes. A quote in the text itself is escaped, so cannot match.
    html: str = parser.render(text)
    return mark_safe(html.replace(' style="text-align:', ' class="align-'))
