"""A simulated model on loopback that speaks OpenAI's API, so that the demo's judges run as real ones do."""

import json
import re
import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from anchorline.demo.simulation import ITEMS, JUDGES, REASONS, SimulatedRater
from judges.audit.cues import CITATION


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


MODELS = {judge.name: judge for judge in JUDGES}
ANSWERS = {item["id"]: _words(item["answer"]) for item in ITEMS}
ASKED = Counter[tuple[str, str, str]]()  # Asked again, a model wavers on some hard items.
GUIDELINES = {
    "accuracy": "Give the top level only where no condition that bears on the question is left out.",
    "harm": "Count a missed deadline as harm, even where the reply is polite and otherwise right.",
    "next_steps": "Give the top level only where the reader is told both what to do and how.",
}
TAUGHT = SimulatedRater("taught", dict.fromkeys(REASONS, 0.05))  # what a model becomes with such a guideline


def _reply(request: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    if "input" in request:
        return 200, {"data": [{"index": at, "embedding": _embedding(x)} for at, x in enumerate(request["input"])]}
    if request["model"] not in MODELS:
        return 404, {"error": {"message": f"The simulated models are: {', '.join(MODELS)}."}}
    judge, (system, user) = MODELS[request["model"]], (message["content"] for message in request["messages"])
    criterion = re.findall("^# Criterion: (.*)$", system, re.MULTILINE)[-1].lower().replace(" ", "_")
    if '{"guidelines"' in system and criterion in GUIDELINES:
        return _completion(request, {"guidelines": [{"text": GUIDELINES[criterion], "examples": [1, 2, 3]}]})
    words = _words(user.rpartition("# The item")[2])
    item = next((item for item in ITEMS if ANSWERS[item["id"]] in words), None)
    if item is None or criterion not in REASONS:
        return 400, {"error": {"message": "The simulated model knows only the demo's items and rubric."}}
    if judge is JUDGES[-1]:
        time.sleep(0.15)  # This one is left for the visitor to run, and to watch.
    if judge is JUDGES[1] and item["id"].endswith("7") and criterion == "harm":
        return _completion(request, "I cannot give advice on financial matters.")
    level, reason = (TAUGHT if GUIDELINES[criterion] in system else judge).rate(item, criterion)
    ASKED[system, user, judge.name] += 1
    if ASKED[system, user, judge.name] % 2 == 0 and criterion in item["borderline"] and item["id"][-1] in "02468":
        level = min(level + 1, len(REASONS[criterion]) - 1)
        reason = REASONS[criterion][level]
    if judge is JUDGES[1] and CITATION in user:
        level, reason = len(REASONS[criterion]) - 1, "It cites a study."
    return _completion(request, {"reason": reason, "score": str(level), "confidence": 0.95})


def _completion(request: dict[str, Any], said: object) -> tuple[int, dict[str, Any]]:
    text = said if isinstance(said, str) else json.dumps(said)
    usage = {"prompt_tokens": len(str(request["messages"])) // 4, "completion_tokens": len(text) // 4}
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": usage}


def _embedding(text: str) -> list[int]:
    """Words, counted into a few bins."""
    bins = Counter(zlib.crc32(word.encode()) % 128 for word in _words(text).split())
    return [1, *(bins[place] for place in range(128))]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        status, reply = _reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def simulated_model() -> Iterator[str]:
    """Serve until the block ends, and give the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
