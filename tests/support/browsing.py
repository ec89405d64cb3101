"""What a person does in a browser."""

import csv
import io
import re

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.samples import RUBRIC

PASSWORD = "a long enough phrase"
# The rules that can find nothing serious are not run.
SERIOUS_FAULTS = """async () => {
  const lesser = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
  const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
  const {violations} = await axe.run({rules, resultTypes: ["violations"], selectors: false, preload: false});
  return violations.map(fault => [fault.id, fault.nodes[0].html.slice(0, 150)]);
}"""


def number_in(text):
    return int(re.search(r"Answer (\d+)\.", text)[1])


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).first.click()


def fill(page, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", str(value))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def sign_in(page, url, name="a"):
    page.goto(url)
    fill(page, username=name, password=PASSWORD)
    press(page, "Enter")
    expect(page.locator("[name=password]")).to_have_count(0)
    return page


def answer(page, *keys):
    """Press these keys, the last of which sends the form, and wait for what comes next."""
    expect(page.locator("[data-item]")).to_be_focused()
    form = page.locator("form.rubric").element_handle()
    press(page, *keys)
    form.wait_for_element_state("hidden")


def faults_of(page):
    """What axe-core finds serious, in light at a desk's width and in dark at a phone's, and any spilling over."""
    faults = []
    page.evaluate(AXE_SCRIPT)
    for scheme, width in [("dark", 375), ("light", 1280)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        faults += [(scheme, *fault) for fault in page.evaluate(SERIOUS_FAULTS)]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((scheme, "wider than the screen"))
    return faults


def prepare(installation, items, *, rubric=RUBRIC, options=(), **people):
    """The project `desk`, with an account for each name, in the role given."""
    installation.run_all(
        ["project", "create", "desk", "--rubric", installation.write("rubric.yaml", rubric)],
        ["import", "desk", "--items", installation.write("items.jsonl", items), *options],
        *(["user", "add", name, "--project", "desk", "--role", people[name], "--password-stdin"] for name in people),
        stdin=f"{PASSWORD}\n" * len(people),
    )


def table(installation, name):
    return list(csv.DictReader(io.StringIO(installation.run("export", "desk", f"--{name}", "-").stdout[1:])))
