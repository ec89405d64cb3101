"""Three new users, in Chromium. Each opens the one link that they were given, and then only what a page shows."""

import csv
import re
import threading
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.support.browsing import PASSWORD, click, faults_of, fill, number_in, prepare, sign_in, table
from tests.support.installation import Visitor
from tests.support.model_server import score
from tests.support.samples import answer_form, items_file, json_lines

ITEMS, CALIBRATED = 58, 6
GOLD = ITEMS - CALIBRATED
SLIPS = {"a": 4, "b": 5, "c": 6}  # Each annotator is wrong on the items whose number ends in this digit, from 20 on.
WORDS = ["Weak", "Fine", "Strong"]


def follow(page, *names):
    for name in names:
        click(page, name)


def take_next_step(page, name):
    expect(page.locator(".steps .next").get_by_role("link")).to_have_text(name)
    click(page, name)


def create_account(page, link, name):
    page.goto(link)
    fill(page, username=name, password=PASSWORD)
    page.get_by_role("button", name="Create account").dblclick(delay=30)


def invite(lead):
    click(lead, "Make links")
    expect(lead.get_by_text("This address works only on this computer")).to_be_visible()
    return [box.input_value() for box in lead.get_by_label("Invitation").all()]


def levels(number, who=""):
    """On the starter's Accuracy, Relevance and Clarity."""
    slips = number >= 20 and number % 10 == SLIPS.get(who)
    return (number + slips) % 3, number % 2, number // 3 % 3


def label_by_keyboard(page, who, count):
    expect(page.locator("[data-item]")).to_be_focused()
    requests = []
    page.on("request", lambda request: re.search("/static/|/draft/", request.url) or requests.append(request.method))
    for _ in range(count):
        item = page.locator("[data-item]")
        shown, number = item.get_attribute("data-item"), number_in(item.inner_text())
        page.keyboard.type("".join(map(str, levels(number, who))) + "\n")
        page.wait_for_selector(f"[data-item='{shown}']", state="detached")
    assert requests == ["POST"] * count


def label_by_form(visitor, who):
    page = visitor.get("/p/help-desk/label/")
    while "data-item" in page.text:
        assert "secret-model" not in page.text
        page = visitor.send_form(page.url.path, answer_form(page.text, *levels(number_in(page.text), who)))
        page.raise_for_status()


def get_a_gold_set(lead, new_page, installation, url):
    click(lead, "New project")
    fill(lead, name="Help desk")
    lead.get_by_label("Who are your raters?").select_option("experts")
    click(lead, "Create project")
    expect(lead.locator("h1")).to_have_text("Help desk")
    take_next_step(lead, "Import files")
    splits = ["train"] * 14 + ["validation"] * 4 + ["test"] * 40
    rows = (
        {"id": f"q{n}", "answer": f"Answer {n}.", "system": "secret-model", "split": x} for n, x in enumerate(splits)
    )
    lead.get_by_label("Files").set_input_files(installation.write("items.jsonl", json_lines(rows)))
    follow(lead, "Preview", "Go on", "See what is next")
    take_next_step(lead, "Invite annotators")
    first, *rest = invite(lead)
    click(lead, "See what is next")
    take_next_step(lead, "Calibrate the team")
    follow(lead, "New calibration round", "Open calibration round")
    expect(lead.get_by_text("Nobody is in this round yet")).to_be_visible()

    create_account(annotator := new_page(), first, "annotator-a")
    label_by_keyboard(annotator, "a", CALIBRATED)
    others = {who: Visitor(url) for who in "bc"}
    for (who, visitor), link in zip(others.items(), rest, strict=True):
        visitor.send_form(link, {"username": f"annotator-{who}", "password": PASSWORD})
        label_by_form(visitor, who)
    follow(lead, "Overview", "Go and reveal it", "Reveal to everyone", "See what is next")
    take_next_step(lead, "Open a round")
    click(lead, "New round")
    expect(lead.locator("main :is(input, select, textarea):visible")).to_have_count(3)
    click(lead, "Open round")
    expect(lead.get_by_text(f"0 of {3 * GOLD} answers")).to_be_visible()

    click(annotator, "Check again")
    label_by_keyboard(annotator, "a", GOLD)
    for who, visitor in others.items():
        label_by_form(visitor, who)
        assert visitor.get("/p/help-desk/report/").status_code == 403
        visitor.close()


def adjudicate(lead):
    follow(lead, "Overview", "Adjudicate", "Rule")
    expect(lead.get_by_text("Your ruling", exact=True)).to_be_visible()
    number = number_in(lead.locator("main").inner_text())
    lead.locator("#ruling").get_by_text(["Wrong", "Incomplete", "Correct"][number % 3], exact=True).click()
    lead.get_by_text("Rater slip").click()
    click(lead, "Save and go to the next ↵")
    expect(lead.get_by_role("status")).to_contain_text(f"on Accuracy for q{number}.")


def run_a_judge(lead, model):
    """It calls everything accurate until its prompt has examples."""
    go_on = threading.Event()

    def answer(request):
        number = number_in(request.user)
        go_on.wait(60 if number >= 10 else 0)
        accuracy, relevance, clarity = levels(number)
        taught = re.search(r"Answer \d+\.", request.system)
        said = {"Accuracy": accuracy if taught else 2, "Relevance": relevance, "Clarity": clarity}
        return score(str(said[re.search("Criterion: (.*)", request.system)[1]]))

    model.answer = answer
    click(lead, "Overview")
    take_next_step(lead, "Run a judge")
    follow(lead, "Add a judge", "Add a connection")
    fill(lead, name="local", base_url=model.url, key="sk-very-secret-key")
    click(lead, "Save connection")
    fill(lead, name="careful", model="some-model")
    click(lead, "Save judge")
    expect(lead.get_by_text(f"{3 * ITEMS} calls to make")).to_be_visible()
    click(lead, "Run judge")
    expect(lead.get_by_text(f"30 of {3 * ITEMS} labels")).to_be_visible()
    go_on.set()
    expect(lead.get_by_role("heading", name="Finished")).to_be_visible()
    assert len(model.requests) == 3 * ITEMS


@pytest.mark.database
def test_a_lead_with_only_answers_gets_a_tuned_judge_scores_and_evidence(new_page, installation, model):
    server, lead = installation.serve(), new_page()
    create_account(lead, server.link, "lead")
    get_a_gold_set(lead, new_page, installation, server.url)
    adjudicate(lead)
    run_a_judge(lead, model)
    click(lead, "Read the verdict")
    expect(lead.locator("h1")).to_have_text("A judge can stand in for your people on 2 of 3 criteria")

    follow(lead, "Tune it", "Start Few-shot", "See how it did", "Overview")
    take_next_step(lead, "See its versions")
    follow(lead, "Score on the test items", "See how it did", "Read the verdict")
    expect(lead.locator("h1")).to_have_text("A judge can stand in for your people on 3 of 3 criteria")
    follow(lead, "See the scores", "Run it on all of them", "Run judge", "See the scores")
    expect(lead.locator("main header")).to_contain_text("with the help of careful ·")
    expect(lead.locator("h1")).to_have_text(re.compile(r"About 3[0-6]% of items pass on Accuracy"))  # 19 of 58 do.

    click(lead, "Export the evidence")
    with lead.expect_download() as pack:
        click(lead, "Download the evidence")
    pack.value.save_as(installation.folder / "evidence.zip")
    installation.run("verify", "evidence.zip")
    with lead.expect_download() as labels:
        click(lead, "Labels as CSV")
    with labels.value.path().open(encoding="utf-8-sig") as file:
        raters = Counter(row["rater"] for row in csv.DictReader(file))
    assert raters == {f"annotator-{who}": 3 * GOLD for who in SLIPS} | dict.fromkeys(
        ["careful", "careful@1"], 3 * ITEMS
    )
    click(lead, "Overview")
    expect(lead.locator(".steps li:not(.done)")).to_have_count(0)


def last_quarter():
    """With a title, semicolons, slips of the hand, and a column that would give the answer away."""
    rows = ["Quality review, Q3;;;;;;;", "", "Ticket ID;Reply;Model;Ana;Ben;Chloé;GPT judge;Final"]
    for n in range(60):
        word = WORDS[n % 3]
        ben = {0: "N/A", 1: "fine ", 2: "Weak"}.get(n, word)
        rows.append(f'{n:03};"Reply {n}; thank you.";secret-{n % 2};{word};{ben};{word};{word};{word * (n == 2)}')
    return "\r\n".join(rows).encode("cp1252")


def test_a_lead_with_a_spreadsheet_gets_a_verdict_with_no_rubric_written(new_page, installation):
    server, page = installation.serve(), new_page()
    create_account(page, server.link, "lead")
    click(page, "Start from labels you have")
    page.set_input_files("[name=files]", {"name": "Q3.csv", "mimeType": "text/csv", "buffer": last_quarter()})
    click(page, "Preview")

    guessed = {"Reply": "shown", "Model": "metadata", "Chloé": "human", "GPT judge": "judge", "Final": "final"}
    for column, role in guessed.items():
        expect(page.get_by_label(f"What {column} is")).to_have_value(role)
    assert faults_of(page) == []
    click(page, "Go on")

    expect(page.get_by_label("Project name")).to_have_value("q3")
    expect(page.get_by_label("Scale")).to_have_value("")
    page.get_by_label("Its name").fill("quality")
    page.get_by_label("Scale").select_option("ordinal")
    for place, word in enumerate(WORDS, 1):
        page.get_by_label(f"The place of {word}").select_option(str(place))
    page.get_by_label("The place of N/A").select_option("(not applicable)")
    page.get_by_label("Strong passes").check()
    assert faults_of(page) == []
    click(page, "Create the project and import")

    expect(page.locator("main")).to_contain_text("Imported 240 labels by 3 human raters and 1 judge")
    expect(page.locator("main")).to_contain_text("Only leads will see: Model.")
    assert faults_of(page) == []
    click(page, "Read the verdict")
    expect(page.locator("h1")).to_contain_text("A judge can stand in")
    rubric = installation.run("rubric", "show", "q3").stdout
    assert sorted(WORDS, key=rubric.index) == WORDS
    assert "\n002,quality,Strong," in installation.run("export", "q3", "--rulings", "-").stdout

    click(page, "Import")
    late = installation.write("late.csv", "item,criterion,rater,label\n000,quality,Dev,Weak\n002,quality,Dev,Great")
    page.get_by_label("Files").set_input_files(late)
    follow(page, "Preview", "Go on")
    page.get_by_label("What Great is read as").select_option("Strong")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("main")).to_contain_text("Imported 2 labels")


def test_an_annotator_follows_an_invitation_on_a_phone(new_page, installation):
    prepare(installation, items_file(2, context="A long story. " * 200), lead="lead")
    lead = sign_in(new_page(), f"{installation.serve(worker=False).url}/p/desk/team/", "lead")
    phone = new_page(viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True)

    def tap(*names):
        for name in names:
            target = phone.get_by_text(name, exact=True).filter(visible=True).first
            assert target.evaluate("() => document.documentElement.scrollWidth") <= 390
            target.tap()

    phone.goto(invite(lead)[0])
    fill(phone, username="annotator", password=PASSWORD)
    tap("Create account")
    expect(phone.get_by_text("No round is open")).to_be_visible()
    follow(lead, "Rounds", "New round", "Open round")
    expect(lead.get_by_text("Gold set 1 is open.")).to_be_visible()

    tap("Check again", "Read the guidelines first")
    expect(phone.get_by_text("Use only what the item shows.")).to_be_in_viewport()
    tap("Close", "Incomplete")
    phone.get_by_role("button", name="Give a reason").first.tap()
    phone.keyboard.type("No deadline.")
    submit = phone.get_by_role("button", name="Submit", exact=True)
    submit.tap()
    expect(phone.get_by_text("Pick a level for Polite first.")).to_be_in_viewport()
    tap("Civil.")
    submit.tap()
    expect(phone.get_by_text("1 of 2 done")).to_be_in_viewport()
    expect(phone.locator(".part").first).to_contain_text("Question")
    tap("Wrong", "Rude.")
    submit.tap()
    tap("Change an answer", "Correct")
    submit.tap()
    expect(phone.get_by_role("heading", name="You are done")).to_be_visible()
    tap("My work")
    for answer in ["1 Incomplete", "2 Correct"]:
        expect(phone.get_by_text(answer)).to_be_in_viewport(ratio=1)
    said = {(row["label"], row["rationale"]) for row in table(installation, "labels")}
    assert said == {("1", "No deadline."), ("Yes", ""), ("2", ""), ("No", "")}
