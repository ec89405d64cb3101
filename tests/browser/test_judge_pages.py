from playwright.sync_api import expect

from tests.support.browsing import click, faults_of, fill, number_in, prepare, sign_in
from tests.support.model_server import score
from tests.support.samples import items_file, labels_file


def test_a_lead_tries_a_prompt_improves_it_and_sets_up_a_panel(new_page, installation, model):
    prepare(installation, items_file(12, split="train"), lead="lead")
    installation.run("import", "desk", "--labels", installation.write("labels.csv", labels_file(a="012" * 4)))
    installation.run("connection", "add", "local", "--provider", "openai", "--base-url", model.url)
    model.answer = lambda x: score(str(number_in(x.user) % 3 if "Count" in x.system else 2), "I read it.")
    page = sign_in(new_page(), f"{installation.serve().url}/p/desk/judges/new/", "lead")

    fill(page, name="careful", model="m", instructions="Be <b>strict</b>.", item="q4")
    page.get_by_label("Polite", exact=True).uncheck()
    expect(page.locator("#preview")).to_contain_text("Be <b>strict</b>.")
    expect(page.locator("#preview")).to_contain_text("Answer 4.")
    click(page, "Try it")
    expect(page.locator("#tried .said")).to_contain_text("2 Correct")
    assert page.locator("#preview pre").all_text_contents() == [model.requests[0].system, model.requests[0].user]
    assert faults_of(page) == []
    for name in ["Save judge", "Improve by hand", "Score them", "See what it gets wrong"]:
        click(page, name)
    expect(page.get_by_text("It gets 8 of 12 training items wrong")).to_be_visible()
    assert len(model.requests) == 12

    fill(page, advice="Count the conditions.")
    click(page, "Rerun on 12 items")
    expect(page.get_by_text("✓ Fixed")).to_have_count(8)
    assert faults_of(page) == []
    click(page, "Save as a new version")
    expect(page.locator("ins")).to_have_text("Count the conditions.")

    for name in ["Judges and runs", "Add a judge", "Checks"]:
        click(page, name)
    fill(page, name="rules", forbidden="answer 0")
    page.get_by_label("Field to check").select_option("answer")
    click(page, "Try it")
    expect(page.locator("#tried .said")).to_contain_text("It says “answer 0”.")
    assert faults_of(page) == []
    for name in ["Save judge", "Run judge", "Read the verdict", "Panels", "Add a panel"]:
        click(page, name)
    fill(page, name="Both")
    for judge in ["careful@1", "rules"]:
        page.get_by_label(f"Role of {judge} on accuracy").select_option("viewpoint")
    for name in ["Save panel", "Review the wide gaps"]:
        click(page, name)
    expect(page.locator("article .said")).to_contain_text(["I read it.", "It says “answer 0”."])
