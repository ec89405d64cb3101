"""axe-core on every page of the demo. A new page is found by its link, or fails here for having none."""

from urllib.parse import urlsplit

from django.urls import resolve

from tests.support.browsing import click, faults_of, press
from tests.support.routes import route_names

NOT_PAGES = {
    *["sso", "sso-return"],
    *["upload", "first-upload"],  # `test_walks.py` checks each of their steps.
    *["healthz", "logout", "download", "report-json", "rubric-download", "disagreement-next", "round-agreement"],
    *["label-draft", "label-skipped", "relabel", "unseal", "member", "withdraw", "round-change", "seat-change"],
    *["judge-change", "judge-approve", "approval-change", "approval-download", "tuning-round", "trial"],
    *["calibration-comment", "run-start", "run-change", "plan-open", "scores-sampling"],
}


def test_no_page_has_a_serious_fault_in_light_or_dark_or_spills_over_at_phone_width(new_page, installation):
    server, page, faults, seen = installation.serve("--demo", worker=False), new_page(), [], set()

    def check():
        page.wait_for_selector("[hx-trigger=load]", state="detached")
        seen.add(name := resolve(urlsplit(page.url).path).url_name if "missing" not in page.url else "login")
        faults.extend((name, *fault) for fault in faults_of(page))

    for path in ["/accounts/login/", "/accounts/reset/", urlsplit(server.link).path]:
        page.goto(server.url + path)
        check()
    click(page, "Open the demo")
    page.goto(f"{server.url}/p/demo/label/")
    press(page, "0", "e", "f", "Escape", "Enter")
    check()
    press(page, "0", "0", "Enter")
    page.get_by_text("1 of").wait_for()

    waiting = [f"{server.url}/p/demo/work/", f"{server.url}/p/demo/calibration/1/"]
    fullest = [f"{server.url}/p/demo/judges/{path}/" for path in ["2/audit", "5", "6", "7", "7/history", "1/history"]]
    fullest += [f"{server.url}/p/pairs/label/"]
    waiting += fullest
    for place, url in enumerate(waiting):
        if place < 2 + len(fullest) or resolve(urlsplit(url).path).url_name not in seen | NOT_PAGES | {"schema"}:
            assert page.goto(url).ok, url
            check()
            waiting += page.eval_on_selector_all(":not(svg) > a[href]", "links => links.map(link => link.href)")
    assert route_names() - seen == NOT_PAGES

    page.goto(f"{server.url}/p/demo/rubric/edit/")
    page.get_by_label("Anchor").first.fill("Untrue.")
    click(page, "Save…")
    page.get_by_text("Yes, it changed").wait_for()
    check()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{server.url}/missing/")
    check()
    assert not faults, "\n".join(map(str, faults))
