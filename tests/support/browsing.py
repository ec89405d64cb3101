"""What a person does in a browser."""

import csv
import io
import re

from playwright.sync_api import expect

from tests.support.samples import RUBRIC

PASSWORD = "a long enough phrase"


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


def prepare(installation, items, *, rubric=RUBRIC, options=(), **people):
    """The project `desk`, with an account for each name, in the role given."""
    installation.run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", rubric))
    installation.run("import", "desk", "--items", installation.write("items.jsonl", items), *options)
    for name, role in people.items():
        installation.run("user", "add", name, "--project", "desk", "--role", role, "--password-stdin", stdin=PASSWORD)


def table(installation, name):
    return list(csv.DictReader(io.StringIO(installation.run("export", "desk", f"--{name}", "-").stdout[1:])))
