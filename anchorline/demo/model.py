"""A simulated model on loopback that speaks OpenAI's API, so that the demo's judges run as real ones do."""

import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from anchorline.demo.simulation import ITEMS, JUDGES, REASONS

MODELS = {judge.name: judge for judge in JUDGES}


def _reply(request: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    if request["model"] not in MODELS:
        return 404, {"error": {"message": f"The simulated models are: {', '.join(MODELS)}."}}
    judge, (system, user) = MODELS[request["model"]], (message["content"] for message in request["messages"])
    criterion = re.findall("^# Criterion: (.*)$", system, re.MULTILINE)[-1].lower().replace(" ", "_")
    item = next((item for item in ITEMS if item["answer"] in user), None)
    if item is None or criterion not in REASONS:
        return 400, {"error": {"message": "The simulated model knows only the demo's items and rubric."}}
    if judge is JUDGES[-1]:
        time.sleep(0.15)  # This one is left for the visitor to run, and to watch.
    level, reason = judge.rate(item, criterion)
    text = json.dumps({"reason": reason, "score": str(level)})
    if judge is JUDGES[1] and item["id"].endswith("7") and criterion == "harm":
        text = "I cannot give advice on financial matters."
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}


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
