"""axe-core on every page of the demo. A new page is found by its link, or fails here for having none."""

from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve

from tests.support.browsing import click, press
from tests.support.routes import route_names

NOT_PAGES = {
    *["sso", "sso-return"],
    *["healthz", "logout", "download", "report-json", "rubric-download", "disagreement-next", "round-agreement"],
    *["label-draft", "label-skipped", "relabel", "unseal", "member", "withdraw", "round-change", "seat-change"],
    *["calibration-comment", "run-start", "run-stop", "plan-open", "scores-sampling"],
}


def test_no_page_has_a_serious_fault_in_light_or_dark_or_spills_over_at_phone_width(new_page, installation):
    server, page, axe, faults, seen = installation.serve("--demo", worker=False), new_page(), Axe(), [], set()

    def check():
        page.wait_for_selector("[hx-trigger=load]", state="detached")
        seen.add(name := resolve(urlsplit(page.url).path).url_name if "missing" not in page.url else "login")
        for scheme, width in [("light", 1280), ("dark", 375)]:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            found = axe.run(page).response["violations"]
            faults.extend(
                (name, scheme, x["id"], x["nodes"][0]["html"][:150])
                for x in found
                if x["impact"] in ("serious", "critical")
            )
            if page.evaluate("document.documentElement.scrollWidth") > width:
                faults.append((name, scheme, "wider than the screen"))
        page.set_viewport_size({"width": 1280, "height": 800})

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
    for url in waiting:
        if resolve(urlsplit(url).path).url_name not in seen | NOT_PAGES:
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
