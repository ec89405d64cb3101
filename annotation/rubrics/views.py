from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.files.documents import LIMIT_MB, read_document
from annotation.files.source import Source
from annotation.projects.access import LEADS, MEMBERS, ProjectRequest, project_page, require
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.queries import current_criteria, is_frozen, rubric_as_yaml
from annotation.rubrics.schema import Rubric
from annotation.web import Form, refusals_on, uploaded


class RubricForm(Form):
    rubric = forms.CharField(
        strip=False,
        required=False,
        max_length=LIMIT_MB * 1_000_000,
        initial=lambda: Path(__file__).with_name("starter.yaml").read_text(encoding="utf-8"),
        help_text="YAML. List levels from lowest to highest. Scales: nominal, ordinal, interval, pairwise.",
        widget=forms.Textarea({"class": "code", "rows": 18, "spellcheck": "false", "wrap": "off"}),
    )
    rubric_file = forms.FileField(label="Or use a rubric file instead", required=False)

    def read(self) -> Rubric:
        file = uploaded(self.cleaned_data["rubric_file"], limit_mb=LIMIT_MB)
        return read_document(file or Source("Rubric", self.cleaned_data["rubric"]), Rubric)


@project_page(MEMBERS)
def rubric(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form = RubricForm.of(request, initial={"rubric": rubric_as_yaml(project)})
    if form.is_valid():
        require(request, LEADS)
        with refusals_on(form):
            set_rubric(project=project, rubric=(new := form.read()), actor=request.user)
            messages.success(request, " ".join(["Saved the rubric.", *new.advice()]))
            return redirect("rubric", project.slug)
    context = {"criteria": current_criteria(project), "form": form, "frozen": is_frozen(project)}
    return render(request, "rubrics/rubric.html", context)
