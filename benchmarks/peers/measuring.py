"""The measurements. Each takes a tool and returns figures by name, so that every tool is timed by the same code."""

import csv
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import median

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.common import seconds
from benchmarks.peers.tool import HOST
from tests.support.services import CHROMIUM

CROWD = 20
ALONE_SECONDS, CROWD_SECONDS, LIST_SECONDS = 4, 12, 2
KEY_PRESSES = 10
OFFLINE = ["--disable-background-networking", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"]
NOTE_THE_KEY = "addEventListener('keydown', (x) => x.key === 'Enter' && (window.submittedAt = x.timeStamp), true)"

_numbers = count()


def repeated(work, *, for_seconds):
    """How long it takes each time. It is done at least three times."""
    times = []
    while len(times) < 3 or sum(times) < for_seconds:
        times.append(seconds(work))
    return times


def restart(tool):
    tool.restart()


def first_start(tool):
    return {"start": seconds(tool.start)}


def idle(tool):
    """After a restart, since Label Studio's first start leaves it larger."""
    tool.restart()
    time.sleep(4)  # Whatever it starts in the background counts.
    return {"idle": tool.megabytes()}


def importing(tool):
    tool.create_project()
    with tool.memory_watched() as sizes:
        figures = {"import": seconds(tool.import_items)}
        if hasattr(tool, "finish_import"):
            figures["index"] = seconds(tool.finish_import)
    if hasattr(tool, "open_round"):
        tool.open_round()
    return figures | {"import memory": max(sizes)}


def new_user(tool):
    return tool.sign_up(f"user{next(_numbers)}")


def annotator(tool):
    """`tool.answers` is a generator. Each step saves an answer and gets the next item."""
    steps = tool.answers(new_user(tool), random.Random(0))
    next(steps)
    return steps


def alone(tool):
    return {"loop": median(repeated(annotator(tool).__next__, for_seconds=ALONE_SECONDS))}


def crowd(tool):
    """No pause to read. Someone whose request fails loads the page again, and that answer does not count."""
    clients = [new_user(tool) for _ in range(CROWD)]
    team = [tool.answers(client, random.Random(n)) for n, client in enumerate(clients)]
    for steps in team:
        next(steps)
    started, ends, failures = time.perf_counter(), [], []

    def work(client, steps):
        answering = True
        while time.perf_counter() < started + CROWD_SECONDS:
            try:
                next(steps)
                ends.extend([time.perf_counter()] * answering)
                answering = True
            except (httpx.HTTPError, AssertionError) as error:
                failures.append(error)
                steps, answering = tool.answers(client, random.Random(len(failures))), False

    with ThreadPoolExecutor(CROWD) as pool:
        list(pool.map(work, clients, team))
    return {"crowd": len(ends) / (max(ends) - started), "failures": len(failures)}


def in_a_browser(tool):
    """The time is the page's own, from the key to the first frame that has the next item."""
    cookies, screen, sizes, times = new_user(tool).cookies, tool.screen, [], []
    shown = f"old => {{ const now = {screen.shown}; return now && now !== old && performance.now(); }}"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        context = browser.new_context(viewport={"width": 1440, "height": 900}, service_workers="block")
        context.add_init_script(NOTE_THE_KEY)
        context.add_cookies([{"name": name, "value": cookies[name], "url": tool.url} for name in cookies])
        page = context.new_page()
        devtools = context.new_cdp_session(page)
        devtools.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
        devtools.send("Network.enable")
        devtools.send("Network.setBlockedURLs", {"urls": ["*heidi-tips*"]})  # Label Studio's server would call GitHub.
        page.goto(tool.url + screen.path)
        page.wait_for_function(shown, arg="")
        page.wait_for_timeout(1500)
        cold = sum(sizes)
        for _ in range(KEY_PRESSES):
            old = page.evaluate(screen.shown)
            for key in screen.keys:
                page.keyboard.press(key, delay=80)
            page.keyboard.press(screen.submit)
            times.append(page.wait_for_function(shown, arg=old).json_value() - page.evaluate("submittedAt"))
            page.wait_for_timeout(500)
        browser.close()
    return {"bytes": cold / 1e6, "key": median(times) / 1000}


def lists(tool):
    """An answer is saved before each load, so that no list can be one that was kept."""
    figures, answering = {}, annotator(tool)
    for name, path in zip(("by text", "by label"), tool.lists(), strict=True):
        assert tool.matches(tool.lead.get(path).raise_for_status()) > 0
        times, deadline = [], time.perf_counter() + LIST_SECONDS
        while len(times) < 3 or time.perf_counter() < deadline:
            next(answering)
            times.append(seconds(tool.lead.get, path))
        figures[name] = median(times)
    return figures


def exporting(tool):
    files = {path: tool.folder / f"export-{n}.csv" for n, path in enumerate(tool.exports())}

    def download():
        for path, target in files.items():
            with tool.lead.stream("GET", path) as reply, target.open("wb") as file:
                file.writelines(reply.raise_for_status().iter_bytes())

    took = seconds(download)
    with next(iter(files.values())).open(encoding="utf-8-sig", newline="") as file:
        assert len({row["id"] for row in csv.DictReader(file)}) == len(tool.rows)
    return {"export": took, "used": tool.megabytes()}
