"""The form that opens a round. It is here because a judge's verdicts, which a draw can follow, are worked out here."""

from dataclasses import fields
from typing import Any

from django import forms

from annotation.errors import Refusal
from annotation.items.filter_form import FilterForm
from annotation.models import Project, Rater, Round
from annotation.projects.access import labellers
from annotation.rounds.drawing import Draw, Strata, by_field, draw_at_random, draw_by_hand
from annotation.rounds.opening import MAX_OVERLAP, Terms
from annotation.rubrics.queries import current_criteria, scored_criteria
from annotation.web import Form, set_choices, set_objects
from metrics.loading import load_labels
from metrics.stats.data import ABSENT, FAILED

PURPOSES = [
    (Round.Purpose.GOLD.value, "Gold set: the labels count in the statistics"),
    (Round.Purpose.REVIEW.value, "Review: a second look, kept with this round only"),
]


class TeamForm(Form):
    """What every kind of round asks."""

    name = forms.CharField(max_length=100)
    people: forms.Field = forms.ModelMultipleChoiceField(
        None,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick nobody for all annotators, and any who join later.",
    )
    criteria = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="Tick none for the whole rubric."
    )
    one_at_a_time = forms.BooleanField(
        label="Score one criterion across all items before the next, against the halo effect", required=False
    )
    needs_rationale = forms.BooleanField(label="Require a reason for every answer", required=False)

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project = project
        set_objects(self, "people", labellers(project))
        set_choices(self, "criteria", [(version.key, version.name) for version in current_criteria(project)])

    def terms(self) -> Terms:
        given = {field.name: self.cleaned_data.get(field.name) for field in fields(Terms)}
        return Terms(**{name: value for name, value in given.items() if value})


class RoundForm(TeamForm):
    purpose = forms.ChoiceField(choices=PURPOSES, required=False)
    method = forms.ChoiceField(
        label="Draw",
        choices=[("random", "At random"), ("stratified", "Stratified"), ("hand", "By hand")],
        widget=forms.RadioSelect,
    )
    size = forms.IntegerField(label="Items", min_value=1, required=False)
    again = forms.BooleanField(label="Also draw items that are in another round", required=False)
    strata = forms.ChoiceField(label="Stratify by", required=False)
    equal = forms.BooleanField(label="Take as many from each stratum, rather than in proportion", required=False)
    ids = forms.CharField(
        label="Item ids, one a line",
        required=False,
        help_text="Or tick them under Items. A hand-picked sample cannot stand for the other items.",
        widget=forms.Textarea({"rows": 4}),
    )
    overlap = forms.IntegerField(label="People per item", min_value=1, max_value=MAX_OVERLAP)
    share = forms.IntegerField(
        label="Items that get several people, in %",
        min_value=1,
        max_value=100,
        required=False,
        help_text="The rest get one.",
    )
    policy = forms.ChoiceField(
        label="When they disagree", choices=Round.Policy.choices, widget=forms.RadioSelect, required=False
    )
    requires: forms.Field = forms.ModelChoiceField(
        None, label="Pass this calibration first", required=False, empty_label="None"
    )
    check_every = forms.IntegerField(
        label="One hidden check every … items", min_value=2, max_value=1000, required=False, help_text="Empty for none."
    )
    pass_mark = forms.IntegerField(
        label="Pass mark, in %", min_value=1, max_value=100, required=False, help_text="Of gold answers, for both."
    )

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, project=project, **kwargs)
        first_votes = project.rounds.filter(purpose=Round.Purpose.CALIBRATION, repeats=None).select_related("batch")
        set_objects(self, "requires", first_votes.order_by("-pk"))
        criteria, judges = scored_criteria(project), project.raters.filter(kind=Rater.Kind.JUDGE).order_by("name")
        verdicts = [(f"judge {x.pk} {v.key}", f"{x.name} on {v.name}") for x in judges for v in criteria]
        named = [(f"field {field.name}", field.name) for field in project.fields.order_by("shown", "pk")]
        set_choices(self, "strata", [x for x in [("A field", named), ("A judge’s verdict", verdicts)] if x[1]])

    def draw(self, where: FilterForm) -> Draw:
        typed = self.cleaned_data
        if typed["method"] == "hand":
            return draw_by_hand(self.project, [line.strip() for line in typed["ids"].splitlines() if line.strip()])
        if not typed["size"]:
            raise Refusal("Say how many items to draw.")
        strata = self._strata() if typed["method"] == "stratified" else None
        return draw_at_random(self.project, typed["size"], where=where.read(), strata=strata, again=typed["again"])

    def _strata(self) -> Strata:
        kind, _, name = self.cleaned_data["strata"].partition(" ")
        if kind != "judge":
            return by_field(self.project, name, equal=self.cleaned_data["equal"])
        rater, _, key = name.partition(" ")
        [labels] = load_labels(self.project, [x for x in scored_criteria(self.project) if x.key == key])
        judge = next((judge for judge in labels.judges if judge.rater.pk == int(rater)), None)
        if judge is None:
            raise Refusal(f"That judge has not scored {labels.version.name} yet. Run it first.")
        names = {x.position: x.label for x in labels.version.levels} | {FAILED: "(failed)", ABSENT: "(not scored)"}
        verdicts = dict(zip(labels.items.ids.tolist(), map(names.__getitem__, judge.labels.tolist()), strict=True))
        return Strata({"judge": judge.rater.name, "criterion": key}, verdicts, self.cleaned_data["equal"])
