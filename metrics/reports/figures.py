"""How a figure is written, on a page (as template filters) and in a terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

if TYPE_CHECKING:  # Every page loads these filters, and most need no NumPy.
    from metrics.stats.data import Estimate

CONCLUSIONS = {
    "can_stand_in": ("good", "✓", "Can stand in"),
    "not_proven": ("", "–", "Not proven"),
    "not_enough_evidence": ("", "?", "Not enough evidence"),
    "uninformative": ("warn", "!", "Uninformative"),
    "better": ("good", "↑", "Better"),
    "worse": ("warn", "↓", "Worse"),
    "chosen": ("", "–", "Chosen on these items"),
    "undecided": ("", "–", "Undecided"),
}

register = template.Library()


@register.filter
def number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


@register.filter
def percent(share: float) -> str:
    return (f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:z.0%}").replace("-", "−")


@register.filter
def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


@register.filter
def interval(estimate: "Estimate", as_percent: bool = False) -> str:
    if estimate.low is None or estimate.high is None:
        return estimate.reason or ""
    if as_percent:
        return f"{percent(estimate.low)[:-1]}{' to ' if estimate.low < 0 else '–'}{percent(estimate.high)}"
    return f"{number(estimate.low)}{' to ' if estimate.low < -0.005 else '–'}{number(estimate.high)}"


@register.filter
def as_words(estimate: "Estimate") -> str:
    value = "undefined" if estimate.value is None else number(estimate.value)
    return f"{value} ({interval(estimate)}; n = {estimate.n:,})"


@register.filter
def figure(estimate: "Estimate", as_percent: bool = False) -> SafeString:
    """The value, with its interval and n, or why there is none."""
    return format_html(
        '<span class="figure{}"><b>{}</b> <small>{}</small> <small>n&nbsp;=&nbsp;{}</small></span>',
        " explained" if estimate.low is None else "",
        "Undefined" if estimate.value is None else (percent if as_percent else number)(estimate.value),
        interval(estimate, as_percent),
        f"{estimate.n:,}",
    )


@register.filter
def share(estimate: "Estimate") -> SafeString:
    return figure(estimate, as_percent=True)


@register.filter
def pairs(mapping: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    """In a template, `mapping.items` would be the value of a key named “items”, which a user may choose."""
    return list(mapping.items())


@register.filter
def verdict_tag(conclusion: str) -> SafeString:
    return format_html('<span class="tag {}">{} {}</span>', *CONCLUSIONS[conclusion])
