import pytest

from annotation.jobs.queue import work_on
from judges.calls import client
from judges.connections.actions import save_connection
from judges.runs.actions import start_run
from judges.versions.actions import save_judge
from judges.versions.schema import LlmSpec


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "WAITS", [0.001] * len(client.WAITS))


@pytest.fixture
def provider():
    return "openai"


@pytest.fixture
def add_judge(db, model, provider):
    save_connection(name="local", provider=provider, base_url=model.url, key="sk-very-secret-key")

    def add(project, **changes):
        spec = {"name": "judge", "connection": "local", "model": "m", "criteria": ["accuracy"]} | changes
        return save_judge(project=project, spec=LlmSpec(**spec), actor=None)

    return add


@pytest.fixture
def run():
    def run(judge, **options):
        started = start_run(judge=judge, actor=None, **options)
        while started and started[0].is_running:
            work_on(started[1].pk)
            started[0].refresh_from_db()
        return started and started[0]

    return run
