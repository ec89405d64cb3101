import pytest

from annotation.files.documents import read_document
from annotation.models import Event, Ruling
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.schema import Rubric
from judges.connections.actions import save_connection
from judges.versions.actions import save_judge
from judges.versions.schema import LlmSpec
from tests.support.making import load, make_project, source, start_round
from tests.support.samples import RUBRIC, items_file, labels_file


def test_the_log_says_who_changed_what_and_who_exported_or_unsealed(project, lead, member, model):
    load(project, items=items_file(3), labels=labels_file(ann="012", bob="210"))
    round, viewer, item = start_round(project, 2), member(project, "viewer"), project.items.first()
    make_project("other")
    save_connection(name="local", provider="openai", base_url=model.url)
    changes = {
        "round": (f"rounds/{round.pk}/change/", {"state": "paused"}),
        "ruling": (f"items/{item.pk}/", {"level": 1, "cause": Ruling.Cause.values[0]}),
        "member": (f"team/{viewer.user.memberships.get().pk}/", {"role": "annotator"}),
        "invitation": ("team/", {"role": "lead", "count": 1}),
        "unseal": ("unseal/", {}),
    }
    for path, form in changes.values():
        lead.post(f"/p/desk/{path}", form)
    save_judge(project=project, spec=LlmSpec(name="j", connection="local", model="m"), actor=lead.user)
    rubric = read_document(source(RUBRIC.replace("Help desk", "Desk"), "rubric.yaml"), Rubric)
    set_rubric(project=project, rubric=rubric, actor=lead.user)
    assert b"ann" in lead.get("/p/desk/export/labels.csv").getvalue()
    kinds = [line.kind for line in Event.objects.filter(actor=lead.user).order_by("pk")]
    assert kinds == [*changes, "judge", "rubric", "export of labels"]
    page = lead.get("/p/desk/log/").text
    assert (page.count("Saved version 1 of the rubric"), "Command line" in page) == (1, True)
    page = lead.get("/p/desk/log/", {"kind": "member", "actor": lead.user.pk}).text
    assert ("Gave viewer the role annotator." in page, "Unsealed" in page) == (True, False)


def test_no_line_can_be_changed_or_removed(project):
    line = project.events.get()
    for change in (line.delete, project.events.all().delete, lambda: project.events.update(detail="")):
        with pytest.raises(TypeError, match="only ever added to"):
            change()
    line.detail = "Something else."
    with pytest.raises(TypeError, match="only ever added to"):
        line.save()
