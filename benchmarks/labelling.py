"""The annotator's loop, on a small and a large project in turn: `uv run python -m benchmarks.labelling`.

Sign-in, CSRF and durable commits are on. ANCHORLINE_TEST_DATABASE=postgresql measures that database instead.
"""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median, quantiles

from benchmarks.common import PASSWORD, duration, new_project
from tests.support.installation import Visitor
from tests.support.samples import answer_form

SIZES = (1000, 100_000)
ALONE, CROWD, EACH = 400, 20, 40


class Annotator:
    def __init__(self, url, link, name):
        self.visitor = Visitor(url)
        self.page = self.visitor.send_form(link, {"username": name, "password": PASSWORD}).text

    def answer(self):
        form, started = answer_form(self.page, 0, 1, 2), time.perf_counter()
        self.page = self.visitor.send_form("/p/p/label/", form, headers={"HX-Request": "true"}).raise_for_status().text
        return time.perf_counter() - started


def team(installation, size):
    installation.run("user", "add", "lead", "--project", "p", "--role", "lead", "--password-stdin", stdin=PASSWORD)
    installation.run("round", "open", "p", "Gold", "--items", size, "--overlap", 3)
    url = installation.serve().url
    invited = Visitor(url).sign_in("lead", PASSWORD).send_form("/p/p/team/", {"role": "annotator", "count": CROWD})
    return [Annotator(url, link, f"a{n}") for n, link in enumerate(re.findall(r'value="(http[^"]+)"', invited.text))]


def together(annotators):
    started = time.perf_counter()
    with ThreadPoolExecutor(CROWD) as pool:
        times = [x for own in pool.map(lambda person: [person.answer() for _ in range(EACH)], annotators) for x in own]
    return len(times) / (time.perf_counter() - started), quantiles(times, n=20)[-1]


if __name__ == "__main__":
    with ExitStack() as stack:
        teams = [team(stack.enter_context(new_project(size)), size) for size in SIZES]
        turns = [[annotators[0].answer() for annotators in teams] for _ in range(ALONE)]
        small, large = map(median, zip(*turns, strict=True))
        (small_rate, small_tail), (large_rate, large_tail) = map(together, teams)
    print(f"| Work | {SIZES[0]:,} items | {SIZES[1]:,} items | Ratio |\n|---|---|---|---|")
    print(f"| One annotator, median | {duration(small)} | {duration(large)} | {large / small:.2f}× |")
    print(f"| {CROWD} annotators, answers a second | {small_rate:.0f} | {large_rate:.0f} | |")
    print(f"| {CROWD} annotators, 95th percentile | {duration(small_tail)} | {duration(large_tail)} | |")
