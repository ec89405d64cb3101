from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.models import Project
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.web import Form, refusals_on
from metrics.models import Panel, Viewpoint
from metrics.panels.actions import delete_panel, possible_viewpoints, save_panel


class PanelForm(Form):
    """It has a role and a weight for each judge and criterion that could be a viewpoint."""

    name = forms.CharField(max_length=60)
    rule = forms.ChoiceField(
        label="One verdict, by this rule",
        required=False,
        choices=[("", "None: report each viewpoint"), *Panel.Rule.choices],
        help_text="Under every rule, a fatal level fails the item.",
    )

    def __init__(self, *args: Any, offered: list[Viewpoint], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.offered = {f"{x.rater_id}-{x.criterion_id}": x for x in offered}
        for key, each in self.offered.items():
            about = f"{each.rater.name} on {each.criterion.key}"
            roles = forms.Select({"aria-label": f"Role of {about}"}, [("", "Left out"), *Viewpoint.Role.choices])
            self.fields[f"role-{key}"] = forms.ChoiceField(
                required=False, choices=roles.choices, initial=each.role, widget=roles
            )
            weight = forms.NumberInput({"aria-label": f"Weight of {about}", "class": "tiny", "step": "any"})
            self.fields[f"weight-{key}"] = forms.FloatField(
                required=False, min_value=0, max_value=1000, initial=each.weight, widget=weight
            )

    def rows(self) -> list[tuple[Viewpoint, Any, Any]]:
        return [(each, self[f"role-{key}"], self[f"weight-{key}"]) for key, each in self.offered.items()]

    def viewpoints(self) -> list[Viewpoint]:
        chosen = ((x, self.cleaned_data[role.name], self.cleaned_data[weight.name]) for x, role, weight in self.rows())
        return [
            Viewpoint(rater=x.rater, criterion=x.criterion, role=role, weight=1 if weight is None else weight)
            for x, role, weight in chosen
            if role
        ]


@project_page(LEADS)
def edit_panel(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    project = request.project
    existing = None if pk is None else get_object_or_404(project.panels, pk=pk)
    if existing and "delete" in request.POST:
        delete_panel(panel=existing, actor=request.user)
        messages.success(request, f"Deleted the panel {existing.name}. Its judges keep their labels.")
        return redirect("panels", project.slug)
    form = PanelForm.of(request, offered=_offered(project, existing), initial=existing and vars(existing))
    if form.is_valid():
        with refusals_on(form):
            name, rule = form.cleaned_data["name"], form.cleaned_data["rule"]
            saved = save_panel(
                project=project,
                name=name,
                rule=rule,
                viewpoints=form.viewpoints(),
                actor=request.user,
                existing=existing,
            )
            return redirect("panel", project.slug, saved.pk)
    return render(request, "panels/edit.html", {"form": form, "existing": existing})


def _offered(project: Project, existing: Panel | None) -> list[Viewpoint]:
    """The panel's own come first."""
    own = list(existing.viewpoints.select_related("rater", "criterion").order_by("pk")) if existing else []
    taken = {(x.rater_id, x.criterion_id) for x in own}
    return own + [x for x in possible_viewpoints(project) if (x.rater_id, x.criterion_id) not in taken]
