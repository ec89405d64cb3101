import json

import click

from anchorline.cli.common import open_project, say

RULES = ["gate", "veto", "majority", "worst", "borda", "copeland", "mean"]
WHO = "JUDGE[:CRITERION[:WEIGHT]]"


@click.group()
def panel() -> None:
    """Set judges that stand for different stakeholders side by side."""


@panel.command("add")
@click.argument("slug", metavar="PROJECT")
@click.argument("name")
@click.option("--gate", metavar=WHO, multiple=True, help="The viewpoint that must pass.")
@click.option("--ranker", metavar=WHO, multiple=True, help="The viewpoint that ranks the rest.")
@click.option("--viewpoint", metavar=WHO, multiple=True, help="Any other viewpoint.")
@click.option("--blend", metavar=WHO, multiple=True, help="A judge with a blended rubric, which has no vote.")
@click.option("--rule", type=click.Choice(RULES), help="Without one, there is no single verdict.")
def add_panel(slug: str, name: str, rule: str | None, **roles: tuple[str, ...]) -> None:
    """Add a panel, or replace the one with this name."""
    project = open_project(slug)
    from metrics.panels.actions import save_panel, viewpoint_named
    from metrics.panels.scores import load_scores

    viewpoints = [
        viewpoint_named(project, text, role)
        for role in ("gate", "ranker", "viewpoint", "blend")
        for text in roles[role]
    ]
    existing = project.panels.filter(name=name).first()
    saved = save_panel(
        project=project, name=name, rule=rule or "", viewpoints=viewpoints, actor=None, existing=existing
    )
    complete = load_scores(saved).complete
    say(f"Saved the panel {name}. Every viewpoint has scored {complete.sum():,} of the {len(complete):,} items.")


@panel.command("verdicts")
@click.argument("slug", metavar="PROJECT")
@click.argument("name")
def print_verdicts(slug: str, name: str) -> None:
    """Print each item's levels and, under the panel's rule, its outcome and place, as JSON Lines."""
    project = open_project(slug)
    from metrics.panels.actions import panel_named
    from metrics.panels.study import verdict_rows

    for row in verdict_rows(panel_named(project, name)):
        click.echo(json.dumps(row))
