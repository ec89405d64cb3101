import pytest

from annotation.models import Event, Ruling
from tests.support.making import load, make_project, start_round
from tests.support.samples import items_file, labels_file


def test_the_log_says_who_changed_what_and_who_exported_or_unsealed(project, lead, member):
    load(project, items=items_file(3), labels=labels_file(ann="012", bob="210"))
    round, viewer, item = start_round(project, 2), member(project, "viewer"), project.items.first()
    make_project("other")
    changes = {
        "round": (f"rounds/{round.pk}/change/", {"state": "paused"}),
        "ruling": (f"items/{item.pk}/", {"level": 1, "cause": Ruling.Cause.values[0]}),
        "member": (f"team/{viewer.user.memberships.get().pk}/", {"role": "annotator"}),
        "invitation": ("team/", {"role": "lead", "count": 1}),
        "unseal": ("unseal/", {}),
    }
    for path, form in changes.values():
        lead.post(f"/p/desk/{path}", form)
    assert b"ann" in lead.get("/p/desk/export/labels.csv").getvalue()
    assert [line.kind for line in Event.objects.filter(actor=lead.user).order_by("pk")] == [*changes, "export"]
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
