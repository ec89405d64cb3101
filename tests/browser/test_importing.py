from playwright.sync_api import expect

from tests.support.browsing import PASSWORD, click, faults_of, fill

WORDS = ["Weak", "Fine", "Strong"]


def last_quarter():
    """With a title, semicolons, slips of the hand, and a column that would give the answer away."""
    rows = ["Quality review, Q3;;;;;;;", "", "Ticket ID;Reply;Model;Ana;Ben;Chloé;GPT judge;Final"]
    for n in range(60):
        word = WORDS[n % 3]
        ben = {0: "N/A", 1: "fine ", 2: "Weak"}.get(n, word)
        rows.append(f'{n:03};"Reply {n}; thank you.";secret-{n % 2};{word};{ben};{word};{word};{word * (n == 2)}')
    return "\r\n".join(rows).encode("cp1252")


def test_last_quarters_spreadsheet_gives_a_verdict_with_no_rubric_written(new_page, installation):
    server, page = installation.serve(), new_page()
    page.goto(server.link)
    fill(page, username="lead", password=PASSWORD)
    click(page, "Create account")
    click(page, "Start from labels you have")
    page.set_input_files("[name=files]", {"name": "Q3.csv", "mimeType": "text/csv", "buffer": last_quarter()})
    click(page, "Preview")

    guessed = {"Reply": "shown", "Model": "metadata", "Chloé": "human", "GPT judge": "judge", "Final": "final"}
    for column, role in guessed.items():
        expect(page.get_by_label(f"What {column} is")).to_have_value(role)
    assert faults_of(page) == []
    click(page, "Go on")

    expect(page.get_by_label("Short name")).to_have_value("q3")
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
