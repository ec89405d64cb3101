import json
from collections.abc import Callable
from functools import wraps
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from anchorline.cli.common import INPUT, open_project, read_file, say
from anchorline.cli.following import by_myself, follow, require_finished
from annotation.errors import Refusal, counted

if TYPE_CHECKING:
    from judges.models import JudgeVersion
    from judges.runs.actions import Limits

Command = Callable[..., None]


@click.group()
def judge() -> None:
    """Add, run, audit, tune and approve judges."""


def of_a_judge(command: Command) -> Command:
    """Takes PROJECT, JUDGE and --version, and gives the command that version."""

    @click.argument("slug", metavar="PROJECT")
    @click.argument("name", metavar="JUDGE")
    @click.option("--version", type=click.IntRange(0, 10**6), default=0, help="In place of the latest.")
    @wraps(command)
    def with_judge(slug: str, name: str, version: int, **options: Any) -> None:
        project = open_project(slug)
        from judges.versions.queries import judge_named

        command(judge_named(project, name, version), **options)

    return with_judge


def with_limits(command: Command) -> Command:
    @click.option("--budget", type=click.FloatRange(0), metavar="DOLLARS", help="Never spend more.")
    @click.option("--max-calls", type=click.IntRange(1, 10**9), metavar="N", help="Never make more calls.")
    @click.option("--dry-run", is_flag=True, help="Only say what it would take.")
    @wraps(command)
    def limited(*args: Any, budget: float | None, max_calls: int | None, **options: Any) -> None:
        from judges.runs.actions import Limits

        if not isfinite(budget or 0):
            raise Refusal("The budget has to be a number of dollars.")
        command(*args, limits=Limits(budget, max_calls), **options)

    return limited


@judge.command("add")
@click.argument("slug", metavar="PROJECT")
@click.argument("path", metavar="FILE", type=INPUT)
def add_judge(slug: str, path: Path) -> None:
    """Add a judge from a YAML file, or a new version of one with the same name."""
    project = open_project(slug)
    from annotation.files.documents import LIMIT_MB
    from judges.llm.cautions import cautions
    from judges.versions.actions import save_judge
    from judges.versions.schema import read_judge

    source = read_file(path, limit_mb=LIMIT_MB)
    spec = read_judge(source)
    try:
        saved = save_judge(project=project, spec=spec, actor=None)
    except Refusal as refusal:
        raise Refusal(f"{source.name}: {refusal}") from None
    warnings = cautions(project, saved.config["model"]) if saved.kind == "llm" else []
    say("\n".join([f"The judge {saved.name} is at version {saved.number}.", *source.notices, *warnings]))


@judge.command("run")
@of_a_judge
@with_limits
@click.option(
    "--items",
    type=click.Choice(["all", "labelled", "train", "test"]),
    default="all",
    help="All, or those that people labelled.",
)
@click.option("--retry-failed", is_flag=True, help="Also ask again where the judge failed.")
def run_judge(judge: "JudgeVersion", limits: "Limits", dry_run: bool, items: str, retry_failed: bool) -> None:
    """Score all items, and wait. Run again, it does only what is missing."""
    from judges.runs.actions import start_run
    from judges.runs.estimate import estimate_run

    if dry_run:
        labels, usage = estimate_run(judge, items, retry_failed=retry_failed)
        click.echo(f"{labels:,} labels, in at most {usage.count}. {usage.price}")
        return
    started = start_run(
        judge=judge, actor=None, scope=items, retry_failed=retry_failed, limits=limits, for_caller=by_myself()
    )
    if started is None:
        say(
            f"{judge.name} has already been through every item." + ("" if retry_failed else " See also --retry-failed.")
        )
        return
    run = follow(started)
    click.echo(f"{judge.name}: {run.scored:,} scored, {run.failed:,} failed.")
    require_finished(run)
    for reason, count in run.commonest_failures():
        say(f"{count:,} × {reason}")
    if run.message:
        say(run.message)


@judge.command("audit")
@of_a_judge
@with_limits
@click.option("--criterion", metavar="KEY", help="In place of the judge's first.")
@click.option("--items", "size", type=int, default=50, show_default=True)
@click.option("--field", default="", help="The field that the cues go into.")
@click.option("--by", metavar="FIELD", default="", help="A metadata field of groups or languages.")
@click.option("--json", "as_json", is_flag=True)
def audit_judge(judge: "JudgeVersion", dry_run: bool, as_json: bool, **options: Any) -> None:
    """Probe an LLM judge for nine biases, and print the card."""
    from judges.audit.actions import estimate_audit, start_audit
    from judges.versions.queries import criterion_of
    from metrics.audits.card import audit_card, card_as_json, card_as_text

    if dry_run:
        items, usage = estimate_audit(judge, criterion_of(judge, options["criterion"]), options["size"])
        click.echo(f"{items:,} items, in at most {usage.count}. {usage.price}")
        return
    require_finished(run := follow(start_audit(judge=judge, actor=None, for_caller=by_myself(), **options)))
    card = audit_card(run)
    click.echo(json.dumps(card_as_json(card), indent=2) if as_json else "\n".join(card_as_text(card)))


@judge.command("tune")
@of_a_judge
@with_limits
@click.option("--method", type=click.Choice(["few-shot", "copro", "miprov2", "gepa", "memalign"]), required=True)
@click.option("--criterion", "criteria", metavar="KEY", multiple=True, help="In place of all of the judge's.")
@click.option("--writer", metavar="MODEL", default="", help="Another model on the connection, to write instructions.")
@click.option("--embeddings", metavar="MODEL", default="", help="For MemAlign: a model on the connection, or local.")
def tune_judge(judge: "JudgeVersion", dry_run: bool, **options: Any) -> None:
    """Make a new version from people's labels, and wait. No test item is used."""
    from judges.tuning.actions import estimate_tuning, start_tuning
    from judges.tuning.needs import METHODS, Material
    from judges.versions.queries import criteria_of, criterion_of

    criteria = [criterion_of(judge, key) for key in options["criteria"]] or criteria_of(judge)
    usage = estimate_tuning(judge, [Material.of(judge.project, x) for x in criteria], METHODS[options["method"]])
    if dry_run:
        click.echo(f"About {usage.count}. {usage.price}")
        return
    if (options["limits"].max_calls or usage.calls) < usage.calls:
        say(f"In full, this takes about {usage.count}. At the cap it keeps the best so far, which may be no change.")
    require_finished(run := follow(start_tuning(judge=judge, actor=None, for_caller=by_myself(), **options)))
    click.echo(f"{judge.name}: {run.message}")
    say(f"It took {counted(run.sent, 'call')}. For its verdict, run it with --items test, and then print the report.")


@judge.command("approve")
@of_a_judge
@click.option("--criterion", metavar="KEY", default="", help="In place of the judge's first.")
def approve_judge(judge: "JudgeVersion", criterion: str) -> None:
    """Approve a version that has been scored on the test items."""
    from metrics.approvals.actions import approve

    given = approve(judge=judge, criterion=criterion, actor=None)
    say(f"Approved version {judge.number} on {given.criterion.key}. Its verdict: {given.verdict.replace('_', ' ')}.")


@judge.command("check")
@of_a_judge
@click.option("--criterion", metavar="KEY", default="", help="In place of the first that is approved.")
def check_judge(judge: "JudgeVersion", criterion: str) -> None:
    """Ask an approved judge about its frozen items again. Exits with 1 if the approval is stale."""
    from metrics.approvals.actions import approval_of, check_for_drift
    from metrics.approvals.staleness import standing_of

    approval = approval_of(judge, criterion)
    if not standing_of(approval).reasons:
        require_finished(follow(check_for_drift(approval=approval, actor=None, for_caller=by_myself())))
    if (standing := standing_of(approval)).reasons:
        raise Refusal(f"The approval is stale. {' '.join(standing.reasons)}")
    click.echo(f"No drift detected: {standing.checks[-1].changed} of {len(approval.frozen)} labels changed.")


@judge.command("export")
@of_a_judge
@click.option("--criterion", metavar="KEY", default="", help="In place of the first that is approved.")
def export_approved(judge: "JudgeVersion", criterion: str) -> None:
    """Print the approved version as JSON, for other programs to use."""
    from metrics.approvals.actions import approval_of, export_judge

    exported = export_judge(approval=approval_of(judge, criterion), actor=None)
    click.echo(json.dumps(exported, indent=2))
    if reasons := exported["approval"]["stale"]:
        say(f"The approval is stale. {' '.join(reasons)}")
