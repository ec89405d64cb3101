"""From a new installation to a verdict, a ruling and an export, all in Chromium."""

import csv
import re
import threading
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.support.browsing import click, fill, number_in
from tests.support.model_server import score
from tests.support.samples import RUBRIC, items_file, labels_file

ITEMS = 36


def create_account(page, link, name):
    page.goto(link)
    fill(page, username=name, password="a long enough phrase")
    page.get_by_role("button", name="Create account").dblclick(delay=30)


def set_up_project(lead, installation):
    click(lead, "New project")
    lead.get_by_text("Or bring your own rubric").click()
    fill(lead, name="Help desk", rubric=RUBRIC)
    lead.select_option("[name=expertise]", "experts")
    click(lead, "Create project")
    click(lead, "Import files")
    items = installation.write("items.jsonl", items_file(ITEMS, system="secret-model"))
    lead.set_input_files("[name=files]", [items, installation.write("labels.csv", labels_file(earlier="019"))])
    click(lead, "Preview")
    expect(lead.get_by_label("What system is")).to_have_value("metadata")
    click(lead, "Go on")
    lead.get_by_label("What 9 is read as").select_option("2")
    lead.get_by_role("button", name="Import").click()
    expect(lead.locator("main")).to_contain_text("Imported 3 labels")
    click(lead, "See what is next")
    click(lead, "Invite annotators")
    fill(lead, count=3)
    click(lead, "Make links")
    expect(lead.get_by_label("Invitation")).to_have_count(3)
    links = [box.input_value() for box in lead.get_by_label("Invitation").all()]
    click(lead, "Rounds")
    click(lead, "New round")
    fill(lead, size=ITEMS, overlap=3)
    click(lead, "Open round")
    expect(lead.get_by_text(f"0 of {3 * ITEMS} answers")).to_be_visible()
    return links


def label_everything(page, slips):
    """The right level is the item's number modulo 3. `slips` has the items on which this person gives another."""
    expect(page.locator("[data-item]")).to_be_focused()
    requests = []
    page.on("request", lambda request: re.search("/static/|/draft/", request.url) or requests.append(request.method))
    for _ in range(ITEMS):
        item = page.locator("[data-item]")
        shown, number = item.get_attribute("data-item"), number_in(item.inner_text())
        assert "secret-model" not in page.content()
        page.keyboard.press(str(slips.get(number, number % 3)))
        if number in slips:
            page.keyboard.type("rI read 2 conditions.")
            page.keyboard.press("Escape")
        page.keyboard.press("2" if number % 2 else "1")
        page.keyboard.press("Enter")
        page.wait_for_selector(f"[data-item='{shown}']", state="detached")
    expect(page.get_by_role("heading", name="You are done")).to_be_visible()
    assert requests == ["POST"] * ITEMS


def run_judge(lead, model):
    go_on = threading.Event()

    def answer(request):
        number = number_in(request.user)
        go_on.wait(60 if number >= 10 else 0)
        return score(str(number % 3) if "Criterion: Accuracy" in request.system else "No")

    model.answer = answer
    for name in ["Judges and runs", "Add a judge", "Add a connection"]:
        click(lead, name)
    fill(lead, name="local", base_url=model.url, key="sk-very-secret-key")
    click(lead, "Save connection")
    fill(lead, name="careful", model="some-model")
    click(lead, "Save judge")
    expect(lead.get_by_text(f"{2 * ITEMS} calls to make")).to_be_visible()
    click(lead, "Run judge")
    expect(lead.get_by_text(f"20 of {2 * ITEMS} labels")).to_be_visible()
    go_on.set()
    expect(lead.get_by_role("heading", name="Finished")).to_be_visible()
    assert len(model.requests) == 2 * ITEMS


@pytest.mark.database
def test_a_lead_and_three_annotators_reach_a_verdict(new_page, installation, model):
    server, lead = installation.serve(), new_page()
    create_account(lead, server.link, "lead")
    links = set_up_project(lead, installation)

    for link, name, slips in zip(links, "abc", [{4: 2}, {5: 0}, {6: 1}], strict=True):
        annotator = new_page()
        create_account(annotator, link, f"annotator-{name}")
        label_everything(annotator, slips)
        assert annotator.goto(f"{server.url}/p/help-desk/report/").status == 403

    run_judge(lead, model)

    click(lead, "Read the verdict")
    expect(lead.locator("h1")).to_have_text("A judge can stand in for your people on 1 of 2 criteria")
    figures = installation.report("help-desk")["accuracy"]
    assert (figures["humans"]["raters"], figures["judges"]["careful"]["accuracy"]["value"]) == (4, 1)
    expect(lead.locator("#accuracy .facts")).to_contain_text(f"{figures['humans']['alpha']['value']:.2f}")

    click(lead, "Disagreements")
    expect(lead.locator("h1")).to_have_text("3 open disagreements")
    expect(lead.locator("article").first).to_contain_text("Answer 5.")
    expect(lead.locator("article").first.locator(".said")).to_contain_text(
        ["2 Correct", "I read 2 conditions.", "2 Correct"]
    )
    click(lead, "Rule")
    lead.locator("#ruling").get_by_text("Correct", exact=True).click()
    lead.get_by_text("Rater slip").click()
    click(lead, "Save and go to the next ↵")
    expect(lead.get_by_role("status")).to_have_text("Ruled “2 Correct” on Accuracy for q5.")

    click(lead, "Export")
    with lead.expect_download() as download:
        click(lead, "Labels as CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    each = dict.fromkeys(["annotator-a", "annotator-b", "annotator-c", "careful"], 2 * ITEMS)
    assert Counter(row["rater"] for row in rows) == each | {"earlier": 3}
    assert sorted(row["label"] for row in rows if (row["item"], row["criterion"]) == ("q5", "accuracy")) == list("0222")
