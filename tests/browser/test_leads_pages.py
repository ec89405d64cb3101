"""Calibration, the rubric editor and adjudication, in Chromium."""

import re

from playwright.sync_api import expect

from tests.support.browsing import answer, click, number_in, prepare, press, sign_in, table
from tests.support.samples import items_file, labels_file


def vote(page, level_of):
    for _ in range(3):
        answer(page, str(level_of(number_in(page.locator("[data-item]").inner_text()))), "2", "Enter")
    expect(page.get_by_text("once the lead reveals them")).to_be_visible()


def sharpen_the_rubric(lead):
    click(lead, "Edit the rubric")
    level, preview = lead.get_by_role("group", name="Level 2").first, lead.locator("#preview")
    level.get_by_label("Anchor").fill("Correct and complete.")
    expect(lead.locator("#remarks")).to_contain_text("have the same anchor")
    level.get_by_label("Anchor").fill("True, but leaves out a deadline.")
    expect(preview).to_contain_text("leaves out a deadline")
    expect(lead.locator("#remarks")).to_be_hidden()
    scale = lead.get_by_label("Scale").first
    scale.select_option("pairwise")
    expect(lead.get_by_label("The second, this one").first).to_be_visible()
    expect(lead.locator("#remarks")).to_contain_text("names its two fields")
    lead.get_by_role("button", name="Add a level").last.click()
    expect(lead.get_by_role("group", name="Level 3")).to_have_count(2)
    expect(preview).to_contain_text("leaves out a deadline")
    lead.get_by_role("button", name="Remove this level").last.click()
    expect(lead.get_by_role("group", name="Level 3")).to_have_count(1)
    scale.select_option("ordinal")
    level.get_by_role("button", name="Add an example").click()
    expect(level.get_by_label("Example", exact=True)).to_be_focused()
    lead.keyboard.type("You can apply online.")
    expect(preview).to_contain_text("You can apply online.")
    click(lead, "Save…")
    expect(lead.locator(".diff").first).to_contain_text("leaves out")
    lead.get_by_label("No, same meaning").check()
    click(lead, "Save the version")
    expect(lead.get_by_role("status")).to_have_text("Saved version 2.")


def test_a_calibration_round_from_set_up_to_the_second_vote(new_page, installation):
    prepare(installation, items_file(3), lead="lead", a="annotator", b="annotator")
    home = f"{installation.serve().url}/p/desk/"
    lead = sign_in(new_page(), home, "lead")
    click(lead, "Calibrate the team")
    click(lead, "New calibration round")
    expect(lead.locator("article")).to_have_count(3)
    for number, level in enumerate(["Wrong", "Incomplete", "Correct"]):
        item = lead.locator("article", has_text=f"Answer {number}.")
        item.get_by_label(level).check()
        item.get_by_label("Why, on Accuracy").fill(f"The lead's reason {number}.")
    click(lead, "Open calibration round")
    expect(lead.get_by_text("0 of 6 answers")).to_be_visible()

    a, b = (sign_in(new_page(), home, name) for name in "ab")
    vote(a, lambda number: number)
    vote(b, lambda number: 2 if number else 0)
    lead.reload()
    click(lead, "Reveal to everyone")
    expect(lead.locator("h1")).to_have_text("Your people agree least on Accuracy")
    expect(lead.locator("tr", has_text="2 of 3")).to_contain_text("+0.33 higher")

    b.reload()
    click(b, "See the results of Calibration 1")
    expect(b.locator("h1")).to_have_text("You matched the reference on 2 of 3 answers")
    missed = b.locator("article", has_text="You differ from the reference")
    expect(missed).to_contain_text("The lead's reason 1.")
    missed.get_by_role("textbox").fill("What counts as a condition?")
    press(b, "Enter")
    expect(missed.locator(".talk")).to_contain_text("b What counts as a condition?")

    results = lead.url
    sharpen_the_rubric(lead)
    lead.goto(results)
    expect(lead.get_by_text("What counts as a condition?")).to_be_visible()
    click(lead, "Vote again")
    expect(lead.locator("h1")).to_have_text("Calibration 1, vote 2")
    for person in (a, b):
        person.goto(home)
        expect(person.get_by_text("leaves out a deadline")).to_be_visible()
        press(person, "e")
        expect(person.get_by_text("You can apply online.")).to_be_visible()
        vote(person, lambda number: number)
    lead.reload()
    click(lead, "Reveal to everyone")
    expect(lead.get_by_text("was 2 Correct")).to_have_count(1)
    click(lead, "Calibration")
    expect(lead.locator("tr", has_text="Accuracy").locator(".figure b")).to_have_text(["0.67", "1.00"])
    assert (table(installation, "labels"), len(table(installation, "history"))) == ([], 24)


def test_two_leads_adjudicate_by_keyboard_and_neither_overwrites_the_other(new_page, installation):
    labels = installation.write("labels.csv", labels_file(first="0122", second="2212"))
    prepare(installation, items_file(4), options=["--labels", labels], one="lead", two="lead")
    queue = f"{installation.serve().url}/p/desk/disagreements/"
    one, two = (sign_in(new_page(), queue, name) for name in ("one", "two"))

    def keys(page, *pressed, lands_on):
        page.wait_for_load_state()
        with page.expect_navigation():
            press(page, *pressed)
        expect(page.locator("h1")).to_have_text(lands_on)

    expect(one.locator("main")).to_contain_text("second")
    keys(one, "h", lands_on="3 open disagreements")
    keys(one, "j", "j", "k", "Enter", lands_on="q0")
    expect(one.locator("main")).not_to_contain_text("second")
    keys(two, "j", "Enter", lands_on="q0")
    keys(one, "0", "l", "g", "r", *"Made up, 2 times.", "Enter", lands_on="q1")

    keys(two, "2", "u", "r", *"Fine.", "Enter", lands_on="q0")
    expect(two.get_by_role("alert")).to_contain_text("one ruled “0 Wrong” while you were reading")
    expect(two.get_by_label("Your reason")).to_have_value("Fine.")

    keys(one, "j", lands_on="q2")
    keys(one, "n", "d", "Enter", lands_on="q1")
    keys(one, "1", "u", "Enter", lands_on="0 open disagreements")
    click(one, "Ruled (3)")
    one.locator("[data-stop]").first.click()
    click(one, "Add to the level’s examples")
    expect(one.get_by_text("A worked example")).to_be_visible()
    click(one, "Reopen")
    expect(one.get_by_role("status")).to_contain_text("Reopened")
    keys(one, "q", lands_on="1 open disagreement")
    click(one, "What causes them")
    expect(one.locator("main")).to_contain_text(re.compile("Unclear criterion 1.*Real difference of view 1", re.DOTALL))

    rulings = [
        (x["item"], x["label"], x["cause"], x["reason"], x["state"], x["gold"]) for x in table(installation, "rulings")
    ]
    assert rulings == [
        ("q0", "0", "rater_slip", "Made up, 2 times.", "replaced", "true"),
        ("q2", "", "difference_of_view", "", "stands", "false"),
        ("q1", "1", "unclear_criterion", "", "stands", "false"),
        ("q0", "", "", "", "reopened", "false"),
    ]
