"""The editor's form for each kind of judge. A form yields what a judge file holds, and is checked as one."""

from typing import Any, get_args

from django import forms

from annotation.models import Project
from annotation.rubrics.queries import scored_criteria
from annotation.web import Form, set_choices
from judges.models import Connection, JudgeVersion
from judges.versions.queries import answer_field, latest_versions
from judges.versions.schema import KINDS, Ignorable, JudgeSpec, check_judge


class Text(forms.CharField):
    def __init__(self, label: str, help_text: str = "", *, rows: int = 2, code: bool = False) -> None:
        widget = forms.Textarea({"rows": rows} | ({"class": "code"} if code else {}))
        super().__init__(label=label, help_text=help_text, required=False, max_length=100_000, widget=widget)

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Text):
    """A list, typed one to a line."""

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value


class JudgeForm(Form):
    kind = ""
    name = forms.CharField(max_length=60)
    criteria: forms.Field = forms.ChoiceField(label="Criterion")

    def __init__(self, *args: Any, project: Project, existing: JudgeVersion | None, **kwargs: Any) -> None:
        self.project, self.versions = project, scored_criteria(project)
        usual = {
            name: field.default for name, field in KINDS[self.kind].model_fields.items() if not field.is_required()
        }
        self.stored: dict[str, Any] = existing.spec.model_dump() if existing else usual
        keys = self.stored["criteria"] or [version.key for version in self.versions]
        super().__init__(*args, **kwargs)
        self.initial = self.stored | {"criteria": keys if self.kind == "llm" else keys[0]}
        self.initial.setdefault("field", answer_field(project, self.versions[0]))
        self.fields["name"].disabled = bool(existing)
        self.fields["name"].widget.attrs["autofocus"] = not existing
        set_choices(self, "criteria", [(version.key, version.name) for version in self.versions])
        self.field_names = [(name, name) for name in project.fields.values_list("name", flat=True)]
        self.connections = [(name, name) for name in Connection.objects.order_by("name").values_list("name", flat=True)]
        self.set_up()

    def set_up(self) -> None:
        raise NotImplementedError

    def values(self) -> dict[str, Any]:
        return self.stored | self.cleaned_data | {"kind": self.kind}

    def spec(self) -> JudgeSpec:
        values = self.values()
        return check_judge(values | {"name": values.get("name") or "draft"})


class LlmForm(JudgeForm):
    kind = "llm"
    connection = forms.ChoiceField()
    model = forms.CharField(help_text="As the provider names it.")
    criteria = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    instructions = Text(
        "Instructions", "Optional. The guidelines and anchors are sent anyway, as people see them.", rows=4
    )
    replications = forms.IntegerField(label="Replications", help_text="Times that it is asked.")
    concurrency = forms.IntegerField(label="Calls at once")
    max_tokens = forms.IntegerField(label="Output limit", help_text="In tokens.")
    confidence = forms.BooleanField(label="Ask how sure it is", required=False)

    def set_up(self) -> None:
        set_choices(self, "connection", self.connections)

    def values(self) -> dict[str, Any]:
        values = super().values()
        return values | {"lessons": [x for x in values["lessons"] if x["criterion"] in values["criteria"]]}


class ChecksForm(JudgeForm):
    kind = "checks"
    field = forms.ChoiceField(label="Field to check")
    equals = Lines("Is exactly one of", "One to a line.")
    equals_field = forms.ChoiceField(label="Equals the field", required=False)
    required = Lines("Has each of these phrases", "One to a line.")
    forbidden = Lines("Has none of these phrases", "One to a line.")
    ignore = forms.MultipleChoiceField(
        label="In text and phrases, ignore",
        required=False,
        choices=[(word, word.capitalize()) for word in get_args(Ignorable)],
        widget=forms.CheckboxSelectMultiple,
    )
    must_match = Lines(
        "Matches each of these patterns", "RE2, one to a line. Start with (?i) to ignore case.", code=True
    )
    must_not_match = Lines("Matches none of these patterns", "RE2, one to a line.", code=True)
    headings = Lines(
        "Has these Markdown headings, in order", "One to a line. After a |, words that its paragraphs may start with."
    )
    json_schema = Text("Is JSON with this schema", code=True)
    if_passed = forms.CharField(label="Label for a pass", required=False, help_text="Else the best level.")
    if_failed = forms.CharField(label="Label for a fail", required=False, help_text="Else the worst.")

    def set_up(self) -> None:
        set_choices(self, "field", self.field_names)
        set_choices(self, "equals_field", self.field_names, blank="None")
        self.initial["headings"] = [" | ".join([x["heading"], *x["starts_with"]]) for x in self.stored["headings"]]

    def values(self) -> dict[str, Any]:
        rows = [[part.strip() for part in line.split("|")] for line in self.cleaned_data["headings"]]
        return super().values() | {
            "headings": [{"heading": row[0], "starts_with": [x for x in row[1:] if x]} for row in rows]
        }


class SimilarityForm(JudgeForm):
    kind = "similarity"
    field = forms.ChoiceField(label="Field to score")
    reference = forms.ChoiceField(label="Reference field", help_text="It may be metadata.")
    connection = forms.ChoiceField(required=False)
    model = forms.CharField(label="Embedding model")
    precision = forms.IntegerField(
        label="Sure from, %", help_text="In a cascade, it settles only where it was right this often."
    )

    def set_up(self) -> None:
        set_choices(self, "field", self.field_names)
        set_choices(self, "reference", self.field_names[::-1])
        set_choices(self, "connection", self.connections, blank="None: a local model")


class CascadeForm(JudgeForm):
    kind = "cascade"
    stages = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, help_text="They go cheapest first. Saving takes each one’s latest version."
    )
    reviewers = forms.IntegerField(label="People for each item that is left", help_text="0 opens no review round.")

    def set_up(self) -> None:
        self.before = {stage["judge"]: stage for stage in self.stored.get("stages", [])}
        judges = [judge for judge in latest_versions(self.project).values() if judge.kind != "cascade"]
        order = {name: place for place, name in enumerate(self.before)}
        judges.sort(key=lambda judge: (list(KINDS).index(judge.kind), order.get(judge.name, len(order))))
        set_choices(self, "stages", [(judge.name, f"{judge.name} ({judge.kind_name})") for judge in judges])
        self.initial["stages"] = list(self.before)

    def values(self) -> dict[str, Any]:
        stages = [self.before.get(name, {"judge": name}) | {"version": 0} for name in self.cleaned_data["stages"]]
        return super().values() | {"stages": stages}


FORMS = {form.kind: form for form in (LlmForm, ChecksForm, SimilarityForm, CascadeForm)}
