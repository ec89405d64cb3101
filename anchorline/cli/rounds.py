from typing import Any

import click

from anchorline.cli.common import open_project, say
from annotation.errors import Refusal, counted, quoted


@click.group("round")
def rounds() -> None:
    """Open, pause and close rounds of labelling."""


@rounds.command("open")
@click.argument("slug", metavar="PROJECT")
@click.argument("name")
@click.option("--items", "size", type=int, required=True, help="How many to draw, of those that are in no round.")
@click.option("--overlap", type=int, required=True, help="How many people label each item.")
@click.option("--share", default=100, help="The percentage of items at that overlap. The rest get one person.")
@click.option("--split", type=click.Choice(["train", "validation", "test"]), help="Draw from this split alone.")
@click.option("--stratify", metavar="FIELD", help="Draw from each value of this field, in proportion.")
@click.option("--seed", type=int, help="To repeat a draw.")
@click.option("--rater", "names", metavar="NAME", multiple=True, help="Open it to these people alone.")
@click.option("--criterion", "criteria", metavar="KEY", multiple=True, help="Ask for these criteria alone.")
@click.option("--one-at-a-time", is_flag=True, help="Score one criterion across all items before the next.")
@click.option("--policy", type=click.Choice(["lead", "majority", "another"]), default="lead", help="On a disagreement.")
@click.option("--check-every", metavar="N", default=0, help="Mix in one gold item in every N.")
@click.option("--pass-mark", default=80, show_default=True, help="The percentage of those to get right.")
def open_one(
    slug: str,
    name: str,
    size: int,
    split: str | None,
    stratify: str | None,
    seed: int | None,
    names: tuple[str, ...],
    **terms: Any,
) -> None:
    """Open a gold-set round: by default a random sample, open to all annotators."""
    project = open_project(slug)
    from annotation.items.search import ItemFilter
    from annotation.projects.access import labellers_named
    from annotation.rounds.drawing import by_field, draw_at_random
    from annotation.rounds.opening import Terms, open_round

    people = labellers_named(project, names)
    strata = by_field(project, stratify, equal=False) if stratify else None
    draw = draw_at_random(project, size, where=ItemFilter(split=split or ""), strata=strata, seed=seed)
    open_round(project=project, name=name, draw=draw, terms=Terms(people=people, **terms), actor=None)
    say(f"Opened {name}: {counted(size, 'item')} at overlap {terms['overlap']}. Annotators label at /p/{slug}/label/.")


@rounds.command("set")
@click.argument("slug", metavar="PROJECT")
@click.argument("name")
@click.argument("state", type=click.Choice(["open", "paused", "closed"]))
def set_one(slug: str, name: str, state: str) -> None:
    """Pause a round, close it, or open it again."""
    project = open_project(slug)
    from annotation.rounds.actions import set_state

    known = {round.name: round for round in project.rounds.select_related("batch")}
    if name not in known:
        raise Refusal(f"{slug} has no round named {quoted(name)}. Its rounds are: {', '.join(known) or 'none'}.")
    set_state(round=known[name], state=state, actor=None)
    say(f"{name} is {state}.")


@rounds.command()
@click.argument("slug", metavar="PROJECT")
def relabel(slug: str) -> None:
    """Open a round on the items that were labelled before a criterion changed its meaning."""
    project = open_project(slug)
    from annotation.rounds.relabelling import open_relabelling

    opened = open_relabelling(project=project, actor=None)
    say(f"Opened {opened.name}: {counted(opened.size, 'item')} at overlap {opened.overlap}.")
