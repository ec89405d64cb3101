from dataclasses import fields
from typing import Any

from django import forms

from annotation.items.search import STATUSES, ItemFilter
from annotation.models import Item, Project
from annotation.rubrics.queries import criteria_at
from annotation.text import storable
from annotation.web import Form, set_choices


class FilterForm(Form):
    text = forms.CharField(
        label="Search",
        required=False,
        max_length=500,
        widget=forms.SearchInput({"placeholder": 'Words, or "a phrase"'}),
    )
    status = forms.ChoiceField(required=False, choices=[("", "Any"), *STATUSES.items()])
    label = forms.ChoiceField(label="A person said", required=False)
    split = forms.ChoiceField(required=False, choices=[("", "Any"), *Item.Split.choices])
    round = forms.ChoiceField(required=False)
    field = forms.ChoiceField(required=False)
    value = forms.CharField(label="Equals", required=False, max_length=500)

    def __init__(self, *args: Any, project: Project, with_metadata: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        levels = [
            (version.name, [(f"{version.key}:{x.position}", f"{version.name}: {x.title}") for x in version.levels])
            for version in criteria_at(project, project.rubric)
            if not version.is_note
        ]
        names = [field.name for field in project.fields.all() if field.shown or with_metadata]
        set_choices(self, "label", levels, blank="Anything")
        set_choices(self, "round", project.rounds.order_by("pk").values_list("pk", "batch__name"), blank="Any")
        set_choices(self, "field", zip(names, names, strict=True), blank="Any")

    def clean_value(self) -> str:
        if self.cleaned_data["value"] and not self.cleaned_data.get("field"):
            raise forms.ValidationError("Choose the field that must equal this.")
        return str(self.cleaned_data["value"])

    def read(self) -> ItemFilter:
        return ItemFilter(**{field.name: storable(self.cleaned_data[field.name]) for field in fields(ItemFilter)})
