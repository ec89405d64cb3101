"""Simulated annotators and a judge at work on an installation, and the check that nothing of theirs was lost."""

import re
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import httpx
import psycopg

from tests.support.installation import Visitor, eventually
from tests.support.model_server import score
from tests.support.samples import RUBRIC, answer_form, items_file

PASSWORD = "a long enough phrase"
RESUMES_WITHIN = 30  # seconds
LABELS = """
SELECT item.key, rater.name, label.level FROM annotation_annotation label
JOIN annotation_item item ON item.id = label.item_id JOIN annotation_rater rater ON rater.id = label.rater_id
JOIN annotation_criterionversion version ON version.id = label.version_id WHERE version.scale = 'ordinal'
"""


def prepare(installation, model, *, items, annotators=0, overlap=2, judge="concurrency: 4"):
    """The project `desk` with a lead, the annotators a0, a1, …, a round on all items, and the judges j and k."""
    write, people = installation.write, {"lead": "lead"} | {f"a{n}": "annotator" for n in range(annotators)}
    commands = [
        ["project", "create", "desk", "--rubric", write("rubric.yaml", RUBRIC)],
        ["import", "desk", "--items", write("items.jsonl", items_file(items))],
        *(["user", "add", name, "--project", "desk", "--role", people[name], "--password-stdin"] for name in people),
        *[["round", "open", "desk", "Gold", "--items", items, "--overlap", overlap]] * bool(annotators),
        ["connection", "add", "local", "--provider", "openai", "--base-url", model.url],
    ]
    for name in "jk":
        spec = f"{{name: {name}, connection: local, model: {name}, criteria: accuracy, {judge}}}"
        commands.append(["judge", "add", "desk", write(f"{name}.yaml", spec)])
    installation.run_all(*commands, stdin=f"{PASSWORD}\n" * len(people))


def query(installation, sql):
    """Straight from the database, so that no page can hide a row too many."""
    env = installation.env
    if installation.scaled_out:
        connection = psycopg.connect(env["DATABASE_URL"])
    else:
        connection = sqlite3.connect(f"{env['ANCHORLINE_HOME']}/anchorline.sqlite3")
    with closing(connection), connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def right_score(request):
    """It depends on the item, so that a verdict stored against another item shows."""
    found = re.search(r"Answer (\d+)\.", request.user)
    return score(str(int(found[1]) % 3 if found else 0))


class Annotator(threading.Thread):
    """Sends each answer until the server confirms it, as the labelling page does."""

    def __init__(self, url, name, pause):
        super().__init__(name=name, daemon=True)
        self.visitor, self.pause, self.stopped = Visitor(url).sign_in(name, PASSWORD), pause, threading.Event()
        self.confirmed, self.failures, self.seconds = [], [], []

    def run(self):
        page = self._until_confirmed(lambda: self.visitor.get("/p/desk/label/"))
        while (item := re.search(r"Answer (\d+)\.", page)) and not self.stopped.wait(self.pause()):
            level = len(self.confirmed) % 3
            page = self.answer(answer_form(page, level, 1, reason="Because. " * 20))
            self.confirmed.append((f"q{item[1]}", self.name, level))

    def answer(self, form):
        send, htmx = self.visitor.send_form, {"HX-Request": "true"}
        return self._until_confirmed(lambda: send("/p/desk/label/", form, headers=htmx))

    def _until_confirmed(self, request):
        while True:
            started = time.perf_counter()
            try:
                response = request()
            except httpx.TransportError as error:
                self.failures.append((None, repr(error)))
            else:
                if response.status_code == 200:
                    self.seconds.append(time.perf_counter() - started)
                    return response.text
                self.failures.append((response.status_code, response.text))
            time.sleep(0.3)


class Workload:
    """Annotators who keep answering, and a model slow enough that a run is still under way when something breaks."""

    def __init__(self, installation, model, url, *, items, annotators=2, pause=lambda: 0.4):
        self.installation, self.model, self.items, self.hurry = installation, model, items, threading.Event()
        model.answer = self.slowly
        self.lead, self.runs = Visitor(url).sign_in("lead", PASSWORD), {}
        self.annotators = [Annotator(url, f"a{n}", pause) for n in range(annotators)]
        for annotator in self.annotators:
            annotator.start()

    def slowly(self, request):
        self.hurry.wait(0.6)
        return right_score(request)

    def start_run(self, judge):
        self.runs[judge] = self.lead.send_form(f"/p/desk/judges/{'jk'.index(judge) + 1}/run/").raise_for_status().url

    def start_import(self, count):
        """Upload items into a new project, and confirm the guessed columns. Returns the import's page."""
        self.lead.send_form("/projects/new/", {"name": "other", "expertise": "crowd"})
        upload = {"files": ("more.jsonl", items_file(count, note="word " * 40))}
        page = self.lead.send_form("/p/other/import/", files=upload)
        guessed = re.findall(r'<select name="([\w-]+)".*?<option value="([^"]*)" selected', page.text, re.DOTALL)
        return self.lead.send_form(page.url, guessed).url

    def progress(self):
        """How many labels each annotator, and each judge that was started, has stored."""
        counts = Counter(rater for _, rater, _ in query(self.installation, LABELS))
        return {name: counts[name] for name in [*self.runs, *(annotator.name for annotator in self.annotators)]}

    def resumes(self, since=None):
        """Wait until everyone stores labels, and say how long that took."""
        since, before = since or time.monotonic(), self.progress()
        assert all(before[judge] < self.items for judge in self.runs), "A run was over too soon to show anything."
        eventually(lambda: time.sleep(0.2) or all(count > before[name] for name, count in self.progress().items()))
        return time.monotonic() - since

    def failures(self):
        return [failure for annotator in self.annotators for failure in annotator.failures]

    def finish(self):
        """Every confirmed answer is there once, and every item has one verdict from each judge: the right one."""
        self.hurry.set()
        for annotator in self.annotators:
            annotator.stopped.set()
        for annotator in self.annotators:
            annotator.join(60)
        for url in self.runs.values():
            eventually(lambda url=url: time.sleep(0.3) or "Finished" in self.lead.get(url).text)
        answers = [answer for annotator in self.annotators for answer in annotator.confirmed]
        verdicts = [(f"q{n}", judge, n % 3) for judge in self.runs for n in range(self.items)]
        assert Counter(query(self.installation, LABELS)) == Counter(answers + verdicts)
        if not self.installation.scaled_out:
            assert query(self.installation, "PRAGMA integrity_check") == [("ok",)]
