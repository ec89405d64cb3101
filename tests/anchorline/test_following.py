"""A command that waits for a run."""

from django.db import InterfaceError, connection

from anchorline.cli import following
from judges.runs.actions import start_run
from tests.support import services
from tests.support.making import load, make_project
from tests.support.samples import items_file


def test_a_command_waits_out_a_lost_database(transactional_db, add_judge, monkeypatch, capsys):
    load(project := make_project(), items=items_file(2))
    started = start_run(judge=add_judge(project), actor=None, for_caller=True)

    def lose_the_connection():
        monkeypatch.undo()
        if services.ON_POSTGRES:
            connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")
        raise InterfaceError("connection already closed")  # SQLite has none to lose.

    monkeypatch.setattr(following, "by_myself", lose_the_connection)
    assert following.follow(started).state == "finished"
    assert "The run goes on once it is back" in capsys.readouterr().err
