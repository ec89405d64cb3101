"""Anchorline, as `anchorline serve` gives it: sign-in, CSRF and synced commits are on."""

import json
import re
import secrets
import subprocess
import sys
import time

from benchmarks.common import PASSWORD
from benchmarks.peers.tool import CRITERIA, LEVELS, OVERLAP, WORD, Screen, Tool
from tests.support.installation import Visitor
from tests.support.samples import answer_form

ANCHORLINE = [sys.executable, "-m", "anchorline"]
RUBRIC = {"criteria": [{"key": x, "scale": "ordinal", "levels": [{"label": y} for y in LEVELS]} for x in CRITERIA]}
IMPORTS = "/api/v1/projects/p/imports/"


class Anchorline(Tool):
    first_page = "/accounts/login/"
    screen = Screen("/p/p/label/", "document.querySelector('[data-item]:focus')?.dataset.item", "123", "Enter")

    def __init__(self, folder, rows, *, database_url=""):
        scaled_out = {"DATABASE_URL": database_url, "ANCHORLINE_SECRET_KEY": secrets.token_hex(32)}
        super().__init__(folder, rows, {"ANCHORLINE_HOME": str(folder / "home")} | (scaled_out if database_url else {}))
        self.command = [*ANCHORLINE, "serve", "--port", str(self.port)]

    def run(self, *args):
        options = {"env": self.env, "input": PASSWORD, "capture_output": True, "text": True}
        done = subprocess.run([*ANCHORLINE, *map(str, args)], **options)
        assert not done.returncode, done.stderr
        return done.stdout

    def create_project(self):
        self.run("project", "create", "p", "--rubric", self.write("rubric.yaml", [json.dumps(RUBRIC)]))
        self.run("user", "add", "lead", "--project", "p", "--role", "lead", "--password-stdin")
        self.lead = Visitor(self.url).sign_in("lead", PASSWORD)
        self.token = self.run("token", "add", "lead", "peers").strip()
        self.file = self.write_json_lines()

    def import_items(self):
        with self.client() as api, self.file.open("rb") as file:
            api.headers["Authorization"] = f"Bearer {self.token}"
            upload = api.post(IMPORTS, files={"items": file}).raise_for_status().json()
            while upload["state"] not in ("done", "failed"):
                time.sleep(0.05)
                upload = api.get(f"{IMPORTS}{upload['id']}/").raise_for_status().json()
        assert f"Imported {len(self.rows):,} items" in upload["message"], upload

    def finish_import(self):
        """Wait for the search index."""
        while "0 under way, 0 waiting" not in self.run("status"):
            time.sleep(1)

    def open_round(self):
        self.run("round", "open", "p", "Gold", "--items", len(self.rows), "--overlap", OVERLAP)

    def sign_up(self, name):
        invited = self.lead.send_form("/p/p/team/", {"role": "annotator", "count": 1})
        visitor = Visitor(self.url)
        visitor.send_form(re.search(r'value="(http[^"]+)"', invited.text)[1], {"username": name, "password": PASSWORD})
        return visitor

    def answers(self, client, rng):
        page = client.get(self.screen.path).raise_for_status().text
        while True:
            assert "data-item" in page and "not saved" not in page  # noqa: PT018
            yield
            form = answer_form(page, *(rng.randrange(len(LEVELS)) for _ in CRITERIA))
            page = client.send_form(self.screen.path, form, headers={"HX-Request": "true"}).raise_for_status().text

    def lists(self):
        return [f"/p/p/items/?text={WORD}", f"/p/p/items/?label={CRITERIA[0]}:0"]

    def matches(self, reply):
        return len(set(re.findall(r"/p/p/items/\d+/", reply.text)))

    def exports(self):
        return ["/p/p/export/items.csv", "/p/p/export/history.csv"]
