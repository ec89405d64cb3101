import json
import re
from collections import Counter
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.browsing import answer, prepare, press, sign_in, table
from tests.support.installation import eventually, is_down
from tests.support.samples import RUBRIC, SEVERAL, items_file, json_lines


def begin(installation, page, items, *, size, **more):
    prepare(installation, items, a="annotator", **more)
    installation.run("round", "open", "desk", "Gold", "--items", size, "--overlap", 1)
    server = installation.serve()
    sign_in(page, f"{server.url}/p/desk/label/")
    expect(page.locator("[data-item]")).to_be_focused()
    return server


def test_an_answer_outlasts_a_dropped_connection_an_expired_sign_in_and_a_restart(new_page, installation):
    page = new_page()
    server = begin(installation, page, items_file(6), size=6)
    problem, progress, checked = (
        page.locator("#problem"),
        page.locator("#progress"),
        page.locator(".level:has(:checked)"),
    )

    press(page, "0", "Enter")
    expect(problem).to_contain_text("Pick a level for Polite")
    page.context.set_offline(True)
    press(page, "x", "Enter")
    expect(problem).to_contain_text("Not saved: the server could not be reached")
    expect(checked).to_contain_text(["Wrong", "Does not apply"])
    page.context.set_offline(False)
    expect(progress).to_contain_text("1 of 6 done")

    page.context.clear_cookies()
    press(page, "1", "1", "Enter")
    expect(problem).to_contain_text("sign-in has expired")
    sign_in(page.context.new_page(), f"{server.url}/accounts/login/").close()
    expect(progress).to_contain_text("2 of 6 done")

    server.kill()
    server.wait()
    eventually(lambda: is_down(server.url))
    press(page, "2", "2", "Enter")
    expect(problem).to_contain_text("Not saved")
    installation.serve(port=urlsplit(server.url).port, worker=False)
    expect(progress).to_contain_text("3 of 6 done")

    # The server takes the answer, and its reply is lost.
    page.route("**/label/", lambda route: route.fetch() and route.abort(), times=1)
    press(page, "2", "1", "Enter")
    expect(problem).to_contain_text("Not saved")
    expect(progress).to_contain_text("4 of 6 done")

    # The page is closed while the answer cannot be sent, and opened again later.
    page.context.set_offline(True)
    press(page, "1", "2", "Enter")
    expect(problem).to_contain_text("Not saved")
    page.goto("about:blank")
    page.context.set_offline(False)
    page.goto(f"{server.url}/p/desk/label/")
    expect(progress).to_contain_text("5 of 6 done")

    given = [
        row["label"] or row["state"] for row in sorted(table(installation, "history"), key=lambda row: row["criterion"])
    ]
    assert Counter(zip(given[:5], given[5:], strict=True)) == Counter(
        [("0", "not_applicable"), ("1", "No"), ("2", "Yes"), ("2", "No"), ("1", "Yes")]
    )


def test_drafts_going_back_flags_and_the_break_all_work_by_keyboard(new_page, installation):
    page = new_page()
    page.clock.install()
    server = begin(installation, page, items_file(3), size=3)
    saved, url = page.locator("#saved"), f"{server.url}/p/desk/label/"

    press(page, "2")
    expect(saved).to_have_text("Draft saved")
    page.keyboard.type("rTyped and left.")
    page.goto(f"{server.url}/p/desk/rubric/")
    elsewhere = sign_in(new_page(), url)
    expect(elsewhere.get_by_label("Reason for Accuracy")).to_have_value("Typed and left.")

    page.route("**/draft/", lambda route: route.fulfill(status=500))
    page.goto(url)
    expect(page.locator("[data-item]")).to_be_focused()
    press(page, "1")
    expect(saved).to_have_text("Not saved")
    expect(page.locator("#problem")).to_contain_text("the server answered 500")
    page.unroute("**/draft/")
    expect(saved).to_have_text("Draft saved")
    expect(page.locator("#problem")).to_be_hidden()

    press(elsewhere, "ArrowLeft")  # Its count of edits is behind the other browser's.
    expect(elsewhere.locator("#saved")).to_have_text("Draft saved")
    elsewhere.reload()
    expect(elsewhere.get_by_label("Incomplete")).to_be_checked()

    answer(page, "2", "f", *"Odd.", "Enter")
    answer(page, "b")
    expect(page.get_by_text("You are changing an earlier answer")).to_be_visible()
    answer(page, "ArrowLeft", "Enter")
    answer(page, "s")
    press(page, "g")
    expect(page.get_by_text("Use only what the item shows.")).to_be_visible()
    press(page, "Escape")

    expect(page.locator("#sitting")).to_have_text("break in 45 min")
    for _ in range(15):
        press(page, "ArrowUp")
        page.clock.fast_forward("03:01")
    expect(page.get_by_text("Time for a break.")).to_be_visible()
    press(page, "l")
    expect(page.locator("#sitting")).to_have_text("break in 10 min")
    assert 29 < int(page.input_value("[name=milliseconds]")) / 60_000 < 32  # two active minutes in every three

    press(page, "m")
    expect(page.locator("table").last).to_contain_text(re.compile("Skipped.*Accuracy 0 Wrong.*Flagged", re.DOTALL))
    rows = [(row["label"], row["rationale"], row["replaced"]) for row in table(installation, "history")]
    assert rows == [("1", "Typed and left.", "true"), ("Yes", "", "false"), ("0", "Typed and left.", "false")]


def test_every_scale_can_be_answered_at_phone_width_on_a_light_page_that_fetches_nothing(new_page, installation):
    text = (
        "![pixel](http://127.0.0.1:9/p.png) <img src='http://127.0.0.1:9/q.png'>\n\nمرحبا بالعالم، هذا اختبار.\n\n"
        f"{'回答は正しい。' * 30}\n\n```\n{'x' * 300}\n```\n\n|{' column |' * 12}\n|{'---|' * 12}\n|{' 1234567 |' * 12}"
    )
    rubric = RUBRIC.replace("scale: ordinal", "scale: ordinal\n    rationale: required") + SEVERAL.partition("\n")[2]
    page = new_page(viewport={"width": 360, "height": 700}, has_touch=True)
    server = begin(installation, page, json_lines({"id": n, "answer": text} for n in range(2)), size=2, rubric=rubric)

    cold, requests = new_page(storage_state=page.context.storage_state()), []
    cold.on("request", lambda request: requests.append(request))
    cold.goto(f"{server.url}/p/desk/label/", wait_until="networkidle")
    assert all(request.url.startswith(server.url) for request in requests)
    assert 50_000 < sum(len(request.response().body()) for request in requests) <= 150_000

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.get_by_text("مرحبا").evaluate("text => getComputedStyle(text).direction") == "rtl"
    for name in ["Incomplete", "Civil.", "rude", "Too long"]:
        page.get_by_text(name, exact=True).tap()
    page.get_by_role("button", name="Submit").tap()
    expect(page.locator("#problem")).to_contain_text("Accuracy needs a reason")
    page.keyboard.type("By touch.")
    page.get_by_role("button", name="Submit").tap()
    expect(page.locator("#progress")).to_contain_text("1 of 2 done")
    answer(page, "2", *"By 2 keys.", "Enter", "1", "1", "3", "n", "r", *"A note.", "Enter")

    said = {(row["criterion"], row["label"], row["rationale"]) for row in table(installation, "labels")}
    assert said == {
        *[("accuracy", "1", "By touch."), ("polite", "Yes", ""), ("faults", "rude; long", "")],
        *[("accuracy", "2", "By 2 keys."), ("polite", "No", ""), ("faults", "(none)", ""), ("notes", "A note.", "")],
    }


def test_a_pairwise_round_on_mt_bench_is_blind_side_by_side_and_stored_by_field(new_page, installation, studies):
    def letters(text):
        return re.sub("[^a-z]", "", text.lower())

    items, rubric = (
        (studies / "mt-bench" / name).read_text(encoding="utf-8") for name in ("items.jsonl", "rubric.yaml")
    )
    by_id, page = {item["id"]: item for item in map(json.loads, items.splitlines())}, new_page()
    begin(installation, page, items, size=30, rubric=rubric, options=["--metadata", "model_a,model_b,turn"])
    picked = []
    for turn in range(30):
        left, right = (side.bounding_box() for side in page.locator(".paired").all())
        assert (left["y"], left["x"] + left["width"] <= right["x"]) == (right["y"], True)
        expect(page.locator(".paired > h2")).to_have_text(["A", "B"])
        assert not re.search("conversation.[ab]\\b|model_[ab]|vicuna-13b|alpaca-13b|claude-v1", page.content())
        picked.append(letters(page.locator(".paired").nth(turn % 2).inner_text()))
        answer(page, str(turn % 2 + 1), "r", *f"Turn {turn}", "Enter")
    expect(page.get_by_role("heading", name="You are done")).to_be_visible()

    rows = table(installation, "labels")
    for row in rows:
        turn, field = int(row["rationale"].split()[1]), row["label"].replace("model", "conversation")
        assert field == ("conversation_a", "conversation_b")[(turn + bool(row["shown_as_a"])) % 2]
        replies = [letters(m["content"]) for m in by_id[row["item"]][field] if m["role"] == "assistant"]
        assert all(reply[-25:] in picked[turn] for reply in replies)
    assert (len(rows), {row["shown_as_a"] for row in rows}) == (30, {"", "conversation_b"})
