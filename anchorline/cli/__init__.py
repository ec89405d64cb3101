"""The `anchorline` command. Each command imports what it needs once Django is up, so that all start quickly."""

import click

from anchorline.cli import (
    backups,
    connections,
    exporting,
    importing,
    judges,
    panels,
    projects,
    report,
    rounds,
    rubrics,
    running,
    tokens,
    users,
)
from anchorline.cli.common import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="anchorline")
def main() -> None:
    """Do your people agree, and can an LLM judge stand in for them?"""


rubrics.rubric.add_command(importing.propose)
for command in (
    running.serve,
    running.worker,
    running.status,
    running.check,
    backups.backup,
    backups.restore,
    projects.project,
    users.user,
    tokens.token,
    rubrics.rubric,
    rounds.rounds,
    importing.import_files,
    exporting.export,
    exporting.verify,
    connections.connection,
    judges.judge,
    panels.panel,
    report.report,
):
    main.add_command(command)
