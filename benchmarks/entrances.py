"""The commands and the writes that `benchmarks.product` times, in an order in which each finds what it needs."""

import re
from functools import partial

from benchmarks.common import PASSWORD
from tests.support.samples import json_lines

# Every other command is timed here. `tests/anchorline/test_benchmarks.py` holds that.
ELSEWHERE = {
    "backup": "benchmarks.running",
    "restore": "benchmarks.running",
    "project delete": "benchmarks.running",
    "verify": "benchmarks.files",
    "serve": "benchmarks.peers",
    "worker": "benchmarks.soak",
    "check": "It reads settings alone.",
    "rubric propose": "It reads a file alone.",
}
COMMANDS = {
    "status": "",
    "project create": "other --rubric rubric.yaml",
    "connection add": "unused --provider openai --base-url http://127.0.0.1:9",
    "user add": "guest --project p --role viewer --password-stdin",
    "token add": "guest mine",
    "token revoke": "guest mine",
    "user reset": "guest",
    "user remove": "guest --project p",
    "rubric show": "p",
    "report": "p --json",
    "judge add": "p second.yaml",
    "judge run": "p k --items test --dry-run",
    "judge audit": "p j --items 20",
    "judge approve": "p j --criterion c0",
    "judge export": "p j --criterion c0",
    "judge check": "p j --criterion c0",
    "judge tune": "p j --method few-shot --criterion c0",
    "panel add": "p P --gate j@1:c0 --ranker j@1:c1 --rule gate",
    "panel verdicts": "p P",
    "export": "p --rulings rulings.csv",
    "import": "p --items more.jsonl",
    "round open": "p More --items 300 --overlap 1 --rater lead",
    "round set": "p More open",
}
LAST = {"rubric set": "p changed.yaml --changed c1", "round relabel": "p"}  # They make labels stop counting.


def commands(installation, listed):
    rubric = (installation.folder / "rubric.yaml").read_text()
    installation.write("changed.yaml", rubric.replace("key: c1,", "key: c1, question: Reworded,"))
    installation.write("second.yaml", "{name: k, connection: c, model: m}")
    installation.write("more.jsonl", json_lines({"id": f"more-{n}", "answer": f"Answer {n}."} for n in range(400)))
    for name, rest in listed.items():
        ok = name != "judge check"  # It finds drift, as the model on loopback is not the simulated judge.
        yield f"`{name}`", partial(installation.run, *f"{name} {rest}".split(), stdin=PASSWORD, ok=ok)


def writes(lead):
    """Each is yielded once it is ready to be sent."""

    def form(path, data, **options):
        return lambda: lead.send_form(path, data, **options).raise_for_status()

    def call(path, body):
        return lambda: lead.call(path, body)

    item = re.search(r'/p/p/items/\d+/[^"]+', lead.get("/p/p/disagreements/").text)[0]
    yield "Save a ruling and get the next", form(item, {"level": 1, "cause": "rater_slip", "next": ""})
    picked = re.findall(r'name="listed" value="(\d+)"', lead.get("/p/p/calibration/new/").text)
    yield "Open a calibration round", form("/p/p/calibration/new/", {"name": "C", "listed": picked, "item": picked})
    drawn = {"name": "S", "method": "stratified", "strata": "field model", "size": 50, "overlap": 1, "again": "on"}
    yield "Open a stratified round", form("/p/p/rounds/new/", drawn)
    yield "Upload a file", form("/p/p/import/", {}, files={"files": ("few.csv", "id,answer\nfew,Yes.\n")})
    yield "`POST items/`", lead.import_an_item
    label = {"item": "0", "criterion": "c0", "rater": "visitor", "label": "1"}
    yield "`POST labels/`", call("labels/", {"labels": [label]})
    yield "`POST rulings/`", call("rulings/", {"rulings": [{"item": "0", "criterion": "c2", "label": "1"}]})
    yield "`POST rounds/`", call("rounds/", {"name": "A", "size": 10})
    yield "`POST judges/`", call("judges/", {"judge": {"name": "l", "connection": "c", "model": "m"}})
    yield "`POST next/`", call("next/", None)
