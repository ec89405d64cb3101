from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from django.conf import settings
from django.db import DatabaseError, connection

from anchorline.cli.common import INPUT, say
from anchorline.database import bring_up_to_date, open_database, setup_django
from anchorline.presence import alone
from annotation.errors import Refusal, counted

if TYPE_CHECKING:
    from anchorline.backups.layout import Manifest


@click.command()
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
def backup(path: Path) -> None:
    """Write the whole installation to a zip, without its provider keys. The server can stay up."""
    setup_django()
    from anchorline.backups.restoring import is_empty
    from anchorline.backups.writing import write_backup
    from annotation.projects.writing import log

    if exists := connection.vendor != "sqlite" or connection.settings_dict["NAME"].exists():
        open_database()
    if not exists or is_empty():
        where = settings.HOME if connection.vendor == "sqlite" else f"the database {connection.settings_dict['NAME']}"
        raise Refusal(f"There is nothing to back up in {where}. Check ANCHORLINE_HOME and DATABASE_URL.")
    say(f"Wrote {_contents(write_backup(path))} to {path}.")
    with suppress(DatabaseError):  # A database whose disk is full can still be backed up, to another.
        log(None, None, "backup", f"Wrote a backup to {path.resolve()}.")


@click.command()
@click.argument("path", metavar="FILE", type=INPUT)
@click.option("--replace", is_flag=True, help="Also if the installation is not empty. It is backed up first.")
def restore(path: Path, replace: bool) -> None:
    """Load a backup, from either kind of database, into an empty installation. Stop the server and workers first."""
    setup_django()
    from anchorline.backups.restoring import make_way_if_damaged, restore_backup
    from annotation.projects.writing import log

    with alone():
        make_way_if_damaged(path, replace=replace, say=say)
        bring_up_to_date()
        manifest = restore_backup(path, replace=replace, say=say)
        log(None, None, "restore", f"Restored the backup of {manifest.made_at}.")
    say(f"Restored {_contents(manifest)}, as of {manifest.made_at}. Provider keys have to be entered again.")


def _contents(manifest: "Manifest") -> str:
    nouns = {"project": "project", "user": "account", "annotation": "label"}
    projects, accounts, labels = (counted(manifest.tables[f"annotation_{x}"].rows, noun) for x, noun in nouns.items())
    return f"{projects}, {accounts} and {labels}"
