"""Prices as an administrator types them: a line for each model."""

import re

from django import template

from annotation.errors import Refusal, quoted
from judges.connections.models import ANY_MODEL

AMOUNT = r"\$?(\d{0,6}\.\d{1,9}|\d{1,6})"
LINE = re.compile(rf"(?:(\S{{1,200}}?)(?:\s*=\s*|:?\s+))??{AMOUNT}(?:,?\s+|\s*/\s*){AMOUNT}", re.ASCII)

register = template.Library()


def read_prices(text: str) -> dict[str, list[float]]:
    prices: dict[str, list[float]] = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (found := LINE.fullmatch(line)):
            raise Refusal(
                f"{quoted(line)} is not a price. Give a model, then dollars for a million tokens in and for a million "
                "out, as in “some-model 2.50 10”."
            )
        if (model := found[1] or ANY_MODEL) in prices:
            raise Refusal(f"There are two prices for {quoted(model)}.")
        prices[model] = [float(found[2]), float(found[3])]
    return prices


def as_lines(prices: dict[str, list[float]]) -> str:
    return "\n".join(" ".join([model, *map(_plain, amounts)]) for model, amounts in sorted(prices.items()))


def _plain(amount: float) -> str:
    return f"{amount:.9f}".rstrip("0").rstrip(".")


@register.filter
def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}" if amount >= 1e-4 else "under $0.0001"
