"""The report on 1.5 million labels, beside merely fetching them: `uv run python -m benchmarks.report`.

ANCHORLINE_TEST_DATABASE=postgresql measures that database instead.
"""

from itertools import count
from statistics import median

import httpx

from benchmarks.common import PASSWORD, duration, seconds
from benchmarks.shapes import LARGE, labelled_project
from tests.support.installation import Visitor
from tests.support.workload import query

FETCH = "SELECT item_id, rater_id, version_id, level FROM annotation_annotation"
REPORTS = {"The verdict page": "/p/p/report/", "The report as JSON, with every figure": "/p/p/report.json"}
TIMES = 3


class Lead(Visitor):
    """Signed in to the pages of a real server, and with a token for its API."""

    def __init__(self, installation):
        token = installation.run("token", "add", "lead", "benchmark").stdout.strip()
        self.server = installation.serve()
        super().__init__(self.server.url)
        self.sign_in("lead", PASSWORD).headers["Authorization"] = f"Bearer {token}"
        self.numbers = count()

    def load(self, path):
        try:
            self.get(path).raise_for_status()
        except httpx.HTTPError as error:
            raise SystemExit(f"GET {path}: {error}\n{self.server.output()}") from error

    def call(self, path, body=None):
        response = self.post(f"/api/v1/projects/p/{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    def import_an_item(self):
        """After this, nothing that the server has kept holds."""
        self.call("items/", {"items": [{"id": f"new-{next(self.numbers)}", "answer": "One more."}]})


def beside_the_driver(installation, lead):
    """The Markdown table. The driver and the server take turns."""
    fetched, first, again = [], {name: [] for name in REPORTS}, {name: [] for name in REPORTS}
    for path in REPORTS.values():
        lead.load(path)  # A new process has modules to import.
    for _ in range(TIMES):
        fetched.append(seconds(query, installation, FETCH))
        for name, path in REPORTS.items():
            lead.import_an_item()
            first[name].append(seconds(lead.load, path))
            again[name] += [seconds(lead.load, path) for _ in range(TIMES)]
    floor = median(fetched)
    rows = [
        "| Work | With nothing kept | Of the driver's time | Unchanged | Faster by |\n|---|---|---|---|---|",
        f"| The driver fetches four integer columns | {duration(floor)} | | | |",
    ]
    for name in REPORTS:
        new, kept = median(first[name]), median(again[name])
        rows.append(f"| {name} | {duration(new)} | {new / floor:.2f}× | {duration(kept)} | {new / kept:.0f}× |")
    return "\n".join(rows)


if __name__ == "__main__":
    with labelled_project(LARGE) as made:
        print(beside_the_driver(made, Lead(made)))
