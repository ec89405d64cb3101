from playwright.sync_api import expect

from tests.support.samples import RUBRIC, items_file

PASSWORD = "a long enough phrase"


def sign_in(page, url):
    page.goto(url)
    page.fill("[name=username]", "a")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("[name=password]")).to_have_count(0)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_an_answer_stays_on_screen_until_it_is_saved(new_page, installation):
    run = installation.run
    run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", RUBRIC))
    run("import", "desk", "--items", installation.write("items.jsonl", items_file(3)))
    run("user", "add", "a", "--project", "desk", "--role", "annotator", "--password-stdin", stdin=PASSWORD)
    run("round", "open", "desk", "Gold", "--items", 3, "--overlap", 1)
    server, page = installation.serve(), new_page()
    sign_in(page, f"{server.url}/p/desk/label/")
    problem, progress = page.locator("#problem"), page.locator("#progress")
    expect(page.locator("[data-item]")).to_be_focused()

    press(page, "0", "Enter")
    expect(problem).to_contain_text("Pick a level for Polite")
    page.context.set_offline(True)
    press(page, "x", "Enter")
    expect(problem).to_contain_text("could not be reached")
    page.context.clear_cookies(name="sessionid")
    page.context.set_offline(False)
    expect(problem).to_contain_text("sign-in has expired")
    sign_in(page.context.new_page(), f"{server.url}/accounts/login/")
    expect(progress).to_contain_text("1 of 3 done")

    press(page, "b")
    expect(page.get_by_text("You are changing an earlier answer")).to_be_visible()
    press(page, "ArrowRight", "Enter")
    expect(page.get_by_text("You are changing an earlier answer")).to_have_count(0)
    shown = page.locator("[data-item]").get_attribute("data-item")
    press(page, "s")
    expect(page.locator("[data-item]")).not_to_have_attribute("data-item", shown)
    press(page, "g")
    expect(page.get_by_text("Use only what the item shows.")).to_be_visible()

    rows = [row.split(",")[1:6] for row in run("export", "desk", "--labels", "-").stdout.splitlines()[1:]]
    assert sorted(rows) == [["accuracy", "a", "human", "1", "scored"], ["polite", "a", "human", "", "not_applicable"]]
