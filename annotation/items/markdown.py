"""The `markdown` template filter. HTML in the text stays text, and no image is fetched."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

LONGEST = 100_000  # characters; anything longer is shown as plain text

# Links are shown as written, because a rater has to see where one leads, as a judge does.
parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
parser.disable(["image", "link", "reference", "autolink", "entity"])
register = template.Library()


@register.filter
def markdown(text: str) -> SafeString:
    if len(text) > LONGEST:
        return format_html("<pre>{}</pre>", text)
    # The Content-Security-Policy forbids style attributes. A quote in the text itself is escaped, so cannot match.
    html: str = parser.render(text)
    return mark_safe(html.replace(' style="text-align:', ' class="align-'))
