import json

import click

from anchorline.cli.common import open_project, say

NOT_PROVEN = 3  # Bad input exits with 1 or 2.


@click.command()
@click.argument("slug", metavar="PROJECT")
@click.option("--json", "as_json", is_flag=True, help="Print every figure, for a program to read.")
@click.option("--epsilon", type=float, help="The Alt-Test's ε, in place of the project's.")
@click.option("--require", metavar="JUDGE", multiple=True, help="Exit with 3 unless this judge can stand in.")
@click.option("--on", metavar="CRITERION", multiple=True, help="Require it on these, and not on all that it has.")
def report(slug: str, as_json: bool, epsilon: float | None, require: tuple[str, ...], on: tuple[str, ...]) -> None:
    """Print how well the people agree, and each judge's verdict."""
    project = open_project(slug)
    from metrics.measured import exposure
    from metrics.reports.as_json import report_as_json
    from metrics.reports.build import build_report
    from metrics.reports.caveats import caveats
    from metrics.reports.requiring import shortfalls
    from metrics.reports.wording import report_as_text

    epsilon = project.epsilon if epsilon is None else epsilon
    built = build_report(project, viewer=None, epsilon=epsilon)
    unmet = shortfalls(project, built, judges=require, criteria=on)
    if as_json:
        click.echo(json.dumps(report_as_json(project, built, epsilon=epsilon), indent=2, allow_nan=False))
    else:
        click.echo("\n".join([*caveats(project), *report_as_text(built, epsilon=epsilon), f"\n{exposure(project)}"]))
    if unmet:
        say("\n".join(unmet))
        raise SystemExit(NOT_PROVEN)
