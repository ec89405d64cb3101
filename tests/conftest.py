import os
from pathlib import Path

import pytest
from django.test import Client

from annotation.models import User
from judges.calls.client import WAITS
from judges.connections.actions import save_connection
from judges.runs.actions import start_run
from judges.versions.actions import save_judge
from judges.versions.schema import check_judge
from tests.support import services
from tests.support.installation import Installation
from tests.support.judging import finish
from tests.support.labelling import Annotator
from tests.support.making import make_project
from tests.support.model_server import ModelServer

os.environ["PYTHONPATH"] = str(Path(__file__).parent / "support" / "startup")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "studies" in item.fixturenames:
            item.add_marker("studies")
        uses_database = {"_django_db_helper", "installation"} & set(item.fixturenames)
        if uses_database and "new_page" not in item.fixturenames and not item.get_closest_marker("once"):
            item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    excused = item.get_closest_marker("real_model") or (item.get_closest_marker("mounts") and os.geteuid() != 0)
    if report.skipped and os.environ.get("ANCHORLINE_TEST_NO_SKIPS") and not excused:
        report.outcome, report.longrepr = "failed", f"This run allows no skipped test: {report.longrepr}"
    return report


@pytest.fixture
def project(db):
    return make_project()


@pytest.fixture
def member(db):
    """Signs in a new member of a project, and returns their client."""

    def sign_in(project, role, name=None):
        client = Client()
        client.user = User.objects.create(username=name or role)
        project.memberships.create(user=client.user, role=role)
        client.force_login(client.user)
        return client

    return sign_in


@pytest.fixture
def lead(project, member):
    return member(project, "lead")


@pytest.fixture
def model():
    server = ModelServer()
    yield server
    server.stop()


@pytest.fixture
def installation(tmp_path):
    """On the database that this run of the tests is for."""
    made = Installation(tmp_path, scaled_out=services.ON_POSTGRES)
    yield made
    made.close()


@pytest.fixture
def studies():
    if not services.STUDIES:
        pytest.skip("Set ANCHORLINE_TEST_STUDIES to the folder of public studies.")
    return Path(services.STUDIES).resolve()


@pytest.fixture
def team(project, member):
    """Three annotators, named a, b and c."""
    return [Annotator(member(project, "annotator", name)) for name in "abc"]


@pytest.fixture
def provider():
    return "openai"


@pytest.fixture
def add_judge(db, model, provider, monkeypatch):
    """Saves a judge, which is an LLM on the server `model` unless it names another kind."""
    monkeypatch.setattr("judges.calls.client.WAITS", [0.001] * len(WAITS))
    save_connection(name="local", provider=provider, base_url=model.url, key="sk-very-secret-key")

    def add(project, **changes):
        llm = {} if "kind" in changes else {"connection": "local", "model": "m"}
        spec = check_judge({"name": "judge", "criteria": ["accuracy"]} | llm | changes)
        return save_judge(project=project, spec=spec, actor=None)

    return add


@pytest.fixture
def run():
    return lambda judge, **options: finish(start_run(judge=judge, actor=None, **options))
