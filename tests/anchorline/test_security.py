"""The promises of docs/security.md that no test of a feature holds."""

import re
from pathlib import Path

import pytest
from django.test import Client

from annotation.models import User
from judges.models import Connection
from tests.support.installation import Visitor, eventually
from tests.support.tables import all_rows
from tests.support.workload import PASSWORD, prepare

ROOT = Path(__file__).parents[2]
NOTE_EACH_CONNECTION = """
import os, sys

def note(event, args):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        with open(os.environ["CONNECTIONS"], "a") as file:
            print(*(args[:2] if event == "socket.getaddrinfo" else args[1][:2]), file=file)

sys.addaudithook(note)
"""


@pytest.mark.once
def test_the_only_connection_that_a_default_installation_makes_is_to_the_model(installation, model):
    noted = installation.write("connections", "")
    installation.env |= {"CONNECTIONS": str(noted), "PYTHONPATH": str(installation.folder)}
    installation.write("sitecustomize.py", NOTE_EACH_CONNECTION)
    prepare(installation, model, items=3)
    lead = Visitor(installation.serve().url).sign_in("lead", PASSWORD)
    run = lead.send_form("/p/desk/judges/1/run/").url
    eventually(lambda: "Finished" in lead.get(run).text)
    lead.get("/p/desk/report/").raise_for_status()
    assert set(noted.read_text().splitlines()) == {f"127.0.0.1 {port}" for port in (model.server_port, run.port)}


def test_a_key_is_stored_encrypted_and_never_follows_its_connection_to_another_address(db, model):
    admin = Client()
    admin.force_login(User.objects.create(username="root", is_superuser=True))
    form = {"name": "local", "provider": "openai", "base_url": model.url}
    admin.post("/connections/", form | {"key": "sk-very-secret"})
    stored = Connection.objects.get()
    page = f"/connections/{stored.pk}/"
    assert "very-secret" not in str(all_rows()) + admin.get(page).text
    admin.post(page, form | {"name": "renamed"})
    assert Connection.objects.get(name="renamed").encrypted_key == stored.encrypted_key != ""
    assert "It has no key" in admin.post(page, form | {"base_url": f"{model.url}/other"}, follow=True).text
    assert Connection.objects.get().encrypted_key == ""


def test_a_form_from_another_site_is_refused(project, lead):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(lead.user)
    token = str(browser.get("/p/desk/team/").context["csrf_token"])
    form = {"role": "lead", "count": 1, "csrfmiddlewaretoken": token}
    assert browser.post("/p/desk/team/", form, headers={"Origin": "https://elsewhere.example"}).status_code == 403
    assert browser.post("/p/desk/team/", form | {"csrfmiddlewaretoken": ""}).status_code == 403
    assert browser.post("/p/desk/team/", form).status_code == 200
    assert project.links.count() == 1


def test_every_test_that_the_docs_name_is_there():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/security.md").read_text()))
    there = {name for path in ROOT.glob("tests/**/test_*.py") for name in re.findall(r"def (\w+)", path.read_text())}
    assert (len(named) > 20, named - there) == (True, set())
