"""What a lead can narrow the queue to. It all travels in the query string, from the queue to an item and on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import BadRequest

from annotation.models import CriterionVersion, Project, Rater, Round
from annotation.rubrics.queries import scored_criteria
from annotation.web import Form, set_choices, set_objects

GAPS = [("near", "Neighbouring levels"), ("wide", "More than one level"), ("full", "Opposite ends")]


@dataclass(frozen=True)
class Filters:
    criteria: Sequence[CriterionVersion]
    judges: bool = False  # a judge against people, rather than people against people
    flagged: bool = False
    judge: Rater | None = None
    round: Round | None = None
    gap: str = ""
    levels: tuple[int, ...] = ()  # two answers that were both given


class FilterForm(Form):
    criterion = forms.ChoiceField(required=False)
    round: forms.Field = forms.ModelChoiceField(None, required=False, empty_label="All that count")
    gap = forms.ChoiceField(required=False, choices=[("", "Any"), *GAPS])
    judge: forms.Field = forms.ModelChoiceField(None, required=False, empty_label="Any")
    levels = forms.RegexField(r"^\d{1,7}-\d{1,7}$", required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.criteria = scored_criteria(project)
        set_choices(self, "criterion", [(version.key, version.name) for version in self.criteria], blank="All")
        set_objects(self, "round", project.rounds.select_related("batch").order_by("-pk"))
        set_objects(self, "judge", project.raters.filter(kind=Rater.Kind.JUDGE).order_by("name"))

    def read(self) -> Filters:
        if not self.is_valid():
            raise BadRequest(f"The address names a {next(iter(self.errors))} that this project does not have.")
        typed = self.cleaned_data
        return Filters(
            criteria=[version for version in self.criteria if typed["criterion"] in ("", version.key)],
            judges="judges" in self.data,
            flagged="flagged" in self.data,
            judge=typed["judge"],
            round=typed["round"],
            gap=typed["gap"],
            levels=tuple(int(answer) for answer in typed["levels"].split("-") if answer),
        )
