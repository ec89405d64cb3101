import json

import pytest
from django.test import Client

from annotation.tokens.actions import create_token


class Program:
    """Calls the API with a token of its own. A path is within the project `desk`, unless it starts with a slash."""

    def __init__(self, user):
        self.user, self.secret = user, create_token(user=user, name="tests", actor=None)
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.secret}"})

    def send(self, method, path, body=None):
        url = path if "/api/" in path else f"/api/v1{path if path.startswith('/') else f'/projects/desk/{path}'}"
        data = "" if body is None else body if isinstance(body, (str, bytes)) else json.dumps(body)
        return self.client.generic(method, url, data, content_type="application/json")

    def __call__(self, method, path, body=None):
        reply = self.send(method, path, body)
        assert reply.status_code < 300, reply.text
        return reply.json() if reply.content else None

    def refused(self, method, path, body=None):
        reply = self.send(method, path, body)
        assert reply.status_code == 400, reply.text
        return reply.json()["detail"]

    def all(self, path):
        while path:
            page = self("GET", path)
            yield from page["results"]
            path = page["next"]


@pytest.fixture
def program(project, member):
    return lambda role, name=None, of=project: Program(member(of, role, name).user)


@pytest.fixture
def api(program):
    return program("lead")
