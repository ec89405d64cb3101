import click

from anchorline.cli import main
from benchmarks.entrances import COMMANDS, ELSEWHERE, LAST


def names(command, *path):
    if not isinstance(command, click.Group):
        return {" ".join(path)}
    return {x for name in command.list_commands(None) for x in names(command.get_command(None, name), *path, name)}


def test_every_command_is_timed_or_says_why_not():
    assert names(main) == {*COMMANDS, *LAST, *ELSEWHERE}
