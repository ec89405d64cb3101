"""How a figure is written, on a page (as template filters) and in a terminal."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from metrics.stats.data import Estimate

CONCLUSIONS = {
    "can_stand_in": ("good", "✓", "Can stand in"),
    "not_proven": ("", "–", "Not proven"),
    "not_enough_evidence": ("", "?", "Not enough evidence"),
    "uninformative": ("warn", "!", "Uninformative"),
}

register = template.Library()


@register.filter
def number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


@register.filter
def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


@register.filter
def interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return estimate.reason or ""
    return f"{number(estimate.low)}{' to ' if estimate.low < -0.005 else '–'}{number(estimate.high)}"


def as_words(estimate: Estimate) -> str:
    value = "undefined" if estimate.value is None else number(estimate.value)
    return f"{value} ({interval(estimate)}; n = {estimate.n:,})"


@register.filter
def figure(estimate: Estimate) -> SafeString:
    """The value, with its interval and n, or why there is none."""
    return format_html(
        '<span class="figure"><b>{}</b> <small>{}</small> <small>n&nbsp;=&nbsp;{}</small></span>',
        "Undefined" if estimate.value is None else number(estimate.value),
        interval(estimate),
        f"{estimate.n:,}",
    )


@register.filter
def verdict_tag(conclusion: str) -> SafeString:
    return format_html('<span class="tag {}">{} {}</span>', *CONCLUSIONS[conclusion])
