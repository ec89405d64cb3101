"""The first thing to confirm: what each column is for."""

from collections.abc import Iterator
from typing import Any

from django import forms

from annotation.files.importing.guess import settled
from annotation.files.importing.mapping import KINDS, NOT_FIELDS, Column, Mapping
from annotation.files.importing.preview import Preview
from annotation.files.uploads.stored import Details
from annotation.web import Form

TEXT_ROLES = [("shown", "Shown to raters"), ("metadata", "Metadata, for leads only"), ("ignore", "Leave out")]
ROLES = [
    ("The item", TEXT_ROLES),
    (
        "A column for each rater",
        [("human", "A person’s labels"), ("judge", "A judge’s labels"), ("final", "The final answer")],
    ),
    (
        "A row for each rater",
        [
            ("label", "The label"),
            ("rater", "Who gave it"),
            ("criterion", "Its criterion"),
            ("kind", "Person or judge"),
            ("rationale", "The reason for it"),
            ("replicate", "Its replicate"),
            ("state", "Its state"),
        ],
    ),
]


class ColumnsForm(Form):
    replace = forms.BooleanField(label="Replace imported items and labels that differ from these", required=False)

    def __init__(self, *args: Any, details: Details, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.files_given = [(file.preview, file.mapping) for file in details.files if file.preview]
        self.fields["replace"].initial = details.words.replace
        for f, (found, mapping) in enumerate(self.files_given):
            names = [(name, name) for name in found.columns]
            self.fields[f"id-{f}"] = forms.ChoiceField(label="Names the item", choices=names, initial=mapping.id)
            self.fields[f"group-{f}"] = forms.ChoiceField(
                label="Groups related items",
                choices=[("", "None"), *names],
                initial=mapping.group,
                required=False,
                help_text="Such as the conversation or the prompt that they share.",
            )
            for c, name in _mappable(found):
                column = mapping.columns.get(name, Column(role="ignore"))
                roles: list[Any] = TEXT_ROLES if found.from_tool else ROLES
                roles = [("ignore", "No other use"), *roles] if name == mapping.id else roles
                self._add(f"role-{f}-{c}", forms.ChoiceField(choices=roles, initial=column.role), f"What {name} is")
                for part, empty in (("rater", ""), ("criterion", "criterion")):
                    field = forms.CharField(max_length=200, required=False, initial=getattr(column, part))
                    self._add(f"{part}-{f}-{c}", field, f"The {part} of {name}", placeholder=empty)

    def _add(self, key: str, field: forms.Field, label: str, **attrs: str) -> None:
        field.widget.attrs |= {"aria-label": label, **attrs}
        self.fields[key] = field

    def cards(self) -> Iterator[dict[str, Any]]:
        for f, (found, _) in enumerate(self.files_given):
            rows = [
                {"name": name, "examples": found.columns[name]}
                | {part: self[f"{part}-{f}-{c}"] for part in ("role", "rater", "criterion")}
                for c, name in _mappable(found)
            ]
            yield {"file": found, "id": self[f"id-{f}"], "group": self[f"group-{f}"], "rows": rows}

    def mappings(self) -> list[Mapping]:
        typed, mappings = self.cleaned_data, []
        for f, (found, _) in enumerate(self.files_given):
            columns = {}
            for c, name in _mappable(found):
                role, rater, criterion = (typed[f"{part}-{f}-{c}"] for part in ("role", "rater", "criterion"))
                if name != typed[f"id-{f}"]:
                    owned = role in (*KINDS, "rationale")
                    columns[name] = Column(
                        role=role, rater=rater * owned, criterion=criterion * (owned or role == "label")
                    )
            mappings.append(settled(found, id_column=typed[f"id-{f}"], group=typed[f"group-{f}"], columns=columns))
        return mappings


def _mappable(found: Preview) -> list[tuple[int, str]]:
    return [(index, name) for index, name in enumerate(found.columns) if name not in NOT_FIELDS]
