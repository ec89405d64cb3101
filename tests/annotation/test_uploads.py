"""An import through the pages, with its job run as a worker would run it."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.files.uploads import working
from annotation.jobs.queue import stopping, work_on
from annotation.models import Job, Upload, UploadPart
from annotation.rubrics.queries import current_criteria
from metrics.reports.caveats import caveats
from tests.support.making import edit_rubric, load, report, stored
from tests.support.samples import json_lines, labels_file
from tests.support.workbooks import workbook

MARKUP = "<img src=x>"


def upload(lead, content, name="file.csv"):
    return lead.post("/p/desk/import/", {"files": SimpleUploadedFile(name, content.encode())}, follow=True)


def confirm(lead, page, **changes):
    """Send the page's form as it stands, but for these changes."""
    form = page.context["form"]
    shown = {field.name: field.value() for field in form if field.value() not in (None, False)}
    hidden = dict(re.findall(r'type="hidden" name="([\w-]+)" value="([^"]*)"', page.text))
    return lead.post(page.request["PATH_INFO"], shown | hidden | changes, follow=True)


def after_the_job(lead, page):
    work_on(Job.objects.get().pk)
    return lead.get(page.request["PATH_INFO"])


def test_many_long_transcripts_are_imported_in_the_background_with_progress(project, lead, monkeypatch):
    monkeypatch.setattr(working, "PROGRESS_SECONDS", 0)
    page = confirm(lead, upload(lead, json_lines({"id": n, "text": f"{n} " * 500} for n in range(5000))))
    assert ("No worker is running" in page.text, project.items.count()) == (True, 0)
    shares, run_import = [], working.run_import

    def watched(*, progress, **more):
        return run_import(progress=lambda x: (progress(x), shares.append(Upload.objects.get().progress)), **more)

    monkeypatch.setattr(working, "run_import", watched)
    assert "Imported 5,000 items" in after_the_job(lead, page).text
    assert 0 < shares[0] < shares[1] < shares[-1] == 1
    assert (project.items.count(), UploadPart.objects.count()) == (5000, 0)


def test_a_refusal_in_the_job_is_shown_as_text_and_stores_nothing(project, lead):
    page = confirm(lead, upload(lead, f"id,answer\n0,x\n{MARKUP},a\n{MARKUP},b", "<i>.csv"))
    page = after_the_job(lead, page)
    assert "&lt;i&gt;.csv, row 4: the id “&lt;img src=x&gt;” is also on row 3" in page.text
    assert not project.items.exists()


def test_a_new_criterion_is_proposed_and_its_words_stay_text(project, lead):
    rows = [{"item": n, "criterion": "tone", "rater": MARKUP, "label": x} for n, x in enumerate([MARKUP, "warm"] * 2)]
    page = after_the_job(lead, confirm(lead, upload(lead, json_lines(rows))))
    assert ("&lt;img src=x&gt;" in page.text, MARKUP in page.text) == (True, False)
    after_the_job(lead, confirm(lead, page, **{"place-0-0": 2, "place-0-1": 1, "scale-0": "ordinal"}))
    assert [level.label for level in current_criteria(project)[-1].levels] == ["warm", MARKUP]
    assert len(stored(project)) == 4


def test_an_unknown_label_must_be_answered_for(project, lead):
    page = after_the_job(lead, confirm(lead, upload(lead, labels_file(a="019"))))
    assert "still needs an answer" in confirm(lead, page).text
    assert not Job.objects.exists()


def test_a_job_that_is_cut_short_starts_again(project, lead):
    page = confirm(lead, after_the_job(lead, confirm(lead, upload(lead, labels_file(a="012")))))
    stopping.set()
    try:
        after_the_job(lead, page)
    finally:
        stopping.clear()
    assert stored(project) == []
    assert "Imported 3 labels" in after_the_job(lead, page).text


def test_a_discarded_upload_imports_nothing_and_leaves_no_bytes(project, lead):
    page = confirm(lead, upload(lead, "id,answer\n1,x"))
    lead.post(page.request["PATH_INFO"], {"discard": ""})
    work_on(Job.objects.get().pk)
    assert (project.items.count(), UploadPart.objects.count(), Job.objects.count()) == (0, 0, 0)


def test_a_file_past_the_limit_is_refused_with_the_limit(lead, monkeypatch):
    monkeypatch.setattr("annotation.files.reading.tables.LIMIT_MB", 1)
    assert "larger than the limit of 1 MB" in upload(lead, "id\n" + "1\n" * 500_000).text
    assert not Upload.objects.exists()


def test_the_order_of_words_is_asked_for_unless_they_are_categories(project, lead):
    rows = [{"item": n, "criterion": "tone", "rater": "a", "label": x} for n, x in enumerate(["Good", "OK", "Poor"])]
    page = after_the_job(lead, confirm(lead, upload(lead, json_lines(rows))))
    assert confirm(lead, page, **{"scale-0": "ordinal"}).text.count("Choose one") == 3
    after_the_job(lead, confirm(lead, page, **{"scale-0": "nominal"}))
    assert [x[3] for x in stored(project)] == ["Good", "OK", "Poor"]


def test_both_steps_say_which_sheets_are_not_read(project, lead):
    book = workbook(Q3=[["item", "rater", "label"], [1, "a", 2]], Help=[["Read me"]])
    page = lead.post("/p/desk/import/", {"files": SimpleUploadedFile("q3.xlsx", book)}, follow=True)
    assert "the sheets “Help”" in page.text
    assert "the sheets “Help”" in after_the_job(lead, confirm(lead, page)).text


def test_the_report_says_how_to_get_back_labels_that_a_new_order_set_aside(project, lead):
    rubric = "criteria: [{key: tone, scale: ordinal, levels: [{label: %s}, {label: %s}, {label: %s}]}]"
    edit_rubric(project, rubric % tuple("ACB"))
    load(project, labels=(labels := labels_file("tone", a="ABC", b="ABC")))
    edit_rubric(project, rubric % tuple("ABC"))
    page = lead.get(reverse("report", args=["desk"])).text
    assert ("import their file again" in page, "labelled nothing" in page) == (True, False)
    load(project, labels=labels)
    assert (report(project)["tone"]["humans"]["items"], caveats(project)) == (3, [])
