"""A model server on loopback that speaks OpenAI's and Anthropic's APIs, and answers as a test tells it to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body.get("system") or self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Reply:
    text: str = ""
    status: int = 200
    cut_off: bool = False
    refusal: bool = False
    headers: dict = field(default_factory=dict)
    raw: str | None = None
    vectors: list | None = None
    model: str = "served-1"

    def encode(self, path):
        if self.raw is not None:
            return self.raw.encode()
        if self.status != 200:
            body = {"error": {"message": self.text}}
        elif self.vectors is not None:
            body = {
                "data": [{"index": at, "embedding": x} for at, x in enumerate(self.vectors)],
                "usage": {"prompt_tokens": 20},
            }
        elif path.endswith("/messages"):
            ending = "max_tokens" if self.cut_off else "refusal" if self.refusal else "end_turn"
            usage = {"input_tokens": 100, "output_tokens": 10}
            body = {"content": [{"type": "text", "text": self.text}], "stop_reason": ending, "usage": usage}
        else:
            message = {"content": None, "refusal": self.text} if self.refusal else {"content": self.text}
            choice = {"message": message, "finish_reason": "length" if self.cut_off else "stop"}
            body = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        return json.dumps(body | {"model": self.model}).encode()


def score(label, reason="Because.", **more):
    return Reply(json.dumps({"reason": reason, "score": label, **more}))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        with server.lock:
            server.requests.append(request)
            server.active += 1
            server.most_at_once = max(server.most_at_once, server.active)
        reply = server.answer(request)
        with server.lock:
            server.active -= 1
        data = reply.encode(self.path)
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda request: score("1")
        self.requests, self.lock, self.active, self.most_at_once = [], threading.Lock(), 0, 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # A test has killed the client.

    def stop(self):
        self.shutdown()
        self.server_close()
