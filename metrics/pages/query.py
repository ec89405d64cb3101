"""What the address of a page asks for. Reading a parameter also adds its control to the page."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from django.http import HttpResponse
from django.shortcuts import render

from annotation.errors import Refusal, quoted
from annotation.models import CriterionVersion
from annotation.projects.access import ProjectRequest
from annotation.rubrics.queries import scored_criteria
from metrics.labels import JudgeLabels

T = TypeVar("T")


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    value: str
    options: dict[str, str] | None = None  # or else it takes a number
    limits: tuple[float, float] | None = None


@dataclass
class Query:
    request: ProjectRequest
    controls: list[Control] = field(default_factory=list)
    criteria: list[CriterionVersion] = field(default_factory=list)
    version: CriterionVersion | None = None

    def criterion(self) -> CriterionVersion:
        self.criteria = scored_criteria(self.request.project)
        self.version = self.pick("criterion", "", {each.key: (each.name, each) for each in self.criteria})
        return self.version

    def pick(self, name: str, label: str, options: Mapping[str, tuple[str, T]], default: str | None = None) -> T:
        """The value of the option that the address names, else of the first. With no `label` there is no control."""
        key = self.request.GET.get(name, next(iter(options), "") if default is None else default)
        if key not in options:
            known = ", ".join(text for text, _ in list(options.values())[:12]) or "nothing yet"
            raise Refusal(f"The address gives {quoted(key)} for “{name}”, where it can name: {known}.")
        if label and len(options) > 1:
            self.controls.append(Control(name, label, key, {each: text for each, (text, _) in options.items()}))
        return options[key][1]

    def judge(self, judges: Sequence[JudgeLabels], name: str = "judge", label: str = "Judge") -> JudgeLabels | None:
        options: dict[str, tuple[str, JudgeLabels | None]] = {str(x.rater.pk): (x.rater.name, x) for x in judges}
        return self.pick(name, label, options or {"": ("no judge", None)})

    def pair(self, name: str) -> tuple[int, ...]:
        """Two whole numbers, or none. It has no control."""
        text = self.request.GET.get(name, "")
        if text and not re.fullmatch("[0-9]{1,7}-[0-9]{1,7}", text):
            raise Refusal(f"The address gives {quoted(text)} for “{name}”, which takes two numbers, as in 0-2.")
        return tuple(map(int, text.split("-"))) if text else ()

    def number(self, name: str, label: str, default: float, low: float, high: float) -> float:
        text = self.request.GET.get(name) or str(default)
        try:
            value = float(text)
        except ValueError:
            value = float("nan")
        if not low <= value <= high:
            raise Refusal(f"The address gives {quoted(text)} for “{name}”, which takes a number from {low} to {high}.")
        self.controls.append(Control(name, label, f"{value:g}", limits=(low, high)))
        return value


def explains_refusals(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def explained(request: ProjectRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except Refusal as refusal:
            return render(request, "statistics/refused.html", {"refusal": refusal}, status=400)

    return explained
