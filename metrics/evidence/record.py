"""How a project's labels came about: its rubrics, samples, judges and looks at the test items."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from django.db.models import Count

from annotation.files.writing import Table
from annotation.items.grouping import SPLIT_SEED
from annotation.labels.exported import LABELS, RULINGS
from annotation.models import Annotation, Batch, Project, Rater
from annotation.rounds.drawing import describe
from annotation.rubrics.queries import pooled, scored_criteria
from annotation.text import hashed
from judges.models import Call, JudgeVersion, Run
from judges.runs.readings import criterion_read
from metrics.audits.card import audit_card, card_as_json
from metrics.evidence.conclusions import approvals_of
from metrics.evidence.pseudonyms import Names
from metrics.measured import exposure
from metrics.reports.figures import as_words
from metrics.stats.bootstrap import DRAWS, SEED

LOOKS = ("look", "export", LABELS, RULINGS, "unseal", "epsilon")

Json = dict[str, Any]


def record_of(project: Project, names: Names) -> Json:
    return {
        "title": project.title,
        "software": {name: version(name) for name in ("anchorline", "numpy", "scipy")},
        "epsilon": project.epsilon,
        "raters_are": project.expertise,
        "seeds": {"resampling": SEED, "resampling_draws": DRAWS, "splits": SPLIT_SEED},
        "splits": dict(project.items.order_by("split").values_list("split").annotate(Count("pk"))),
        "criteria": {
            x.key: {
                "scale": x.scale,
                "levels": [level.label for level in x.levels],
                "values": x.values,
                "example_items": sorted({key for wording in pooled([x]) for key in wording.example_items}),
                "rubric_versions": list(
                    x.criterion.versions.filter(pool=x.pool).order_by("pk").values_list("since", flat=True)
                ),
            }
            for x in scored_criteria(project)
        },
        "rubrics": [
            {"version": x.number, "saved_at": x.created_at, "note": names.typed(x.note)}
            for x in project.rubric_versions.order_by("number").defer("document")
        ],
        "samples": list(_samples(project, names)),
        "judges": [_judge(x) for x in project.judge_versions.select_related("rater", "connection").order_by("pk")],
        "approvals": list(approvals_of(project, names)),
        "audits": list(_audits(project)),
        "test_items": str(exposure(project)),
        "unsealed_at": project.unsealed_at,
        "looks": [
            {"at": x.created_at, "by": names.account(x.actor.username if x.actor else ""), "what": x.detail}
            for x in project.events.filter(kind__in=LOOKS).select_related("actor").order_by("pk")
        ],
    }


def _samples(project: Project, names: Names) -> Iterator[Json]:
    """Each round, and each file of people's labels."""
    by_people = Annotation.objects.filter(rater__in=project.raters.filter(kind=Rater.Kind.HUMAN), replaced=False)
    sizes = {
        pk: rest for pk, *rest in by_people.values_list("batch").annotate(Count("item", distinct=True), Count("pk"))
    }
    for batch in project.batches.select_related("round", "sampling").order_by("pk"):
        items, labels = sizes.get(batch.pk, (0, 0))
        about = {"name": names.batch(batch), "at": batch.created_at, "items": items, "labels": labels}
        if batch.kind == Batch.Kind.ROUND:
            round = batch.round
            draw = _without_values(round.draw, names)
            how = describe(draw, with_metadata=True)
            yield about | {
                "purpose": round.get_purpose_display(),
                "how": how,
                "overlap": round.overlap,
                "draw": draw,
            }
        elif labels:
            declared = batch.sampling.get_method_display() if hasattr(batch, "sampling") else ""
            yield about | {
                "purpose": "Imported",
                "how": f"{declared}, as a lead has declared" if declared else "Not recorded",
            }


def _without_values(draw: Json, names: Names) -> Json:
    """A field's strata are named by its values, and a filter holds what a lead typed."""
    draw = dict(draw)
    if "field" in draw.get("by", {}):
        draw["strata"] = {f"stratum {n}": sizes for n, sizes in enumerate(draw["strata"].values(), 1)}
    if "filter" in draw:
        draw["filter"] = {name: names.typed(value) for name, value in draw["filter"].items()}
    return draw


def _judge(judge: JudgeVersion) -> Json:
    return {
        "rater": judge.rater.name,
        "version": judge.number,
        "saved_at": judge.created_at,
        "provider": judge.connection and judge.connection.provider,
        "fields": judge.fields,
        "config": judge.config,
        "thresholds": judge.fit,
        "origin": judge.origin,
    }


def _audits(project: Project) -> Iterator[Json]:
    """Every one that finished, so that none is hidden by a later one."""
    runs = project.runs.filter(purpose=Run.Purpose.AUDIT, state=Run.State.FINISHED)
    for run in runs.order_by("pk"):
        assert run.judge
        card = audit_card(run)
        figures = ({"figure": x.probe.effect and as_words(x.probe.effect.estimate)} for x in card)
        findings = [finding | figure for finding, figure in zip(card_as_json(card), figures, strict=True)]
        yield {
            "judge": run.judge.rater.name,
            "criterion": criterion_read(run).name,
            "at": run.started_at,
            "findings": findings,
        }


def items_table(project: Project) -> Table:
    """With a hash in place of each one's text, and a number in place of its group, which may be metadata."""
    numbers: dict[str, int] = {}
    items = project.items.order_by("pk").values_list("key", "group", "split", "content").iterator(200)
    rows = ((key, numbers.setdefault(group, len(numbers) + 1), split, hashed(x)) for key, group, split, x in items)
    return Table(("id", "group", "split", "sha256"), rows)


def calls_table(project: Project, prompts: dict[str, str]) -> Table:
    """With hashes for requests and replies. As the rows are read, `prompts` gets each system prompt, by its hash."""
    calls = Call.objects.filter(run__project=project).exclude(item=None).exclude(run__purpose=Run.Purpose.TRIAL)

    def rows() -> Iterator[tuple[Any, ...]]:
        about = ("run__judge__rater__name", "run__purpose", "item__key", "outcome", "model")
        for *known, request, reply in calls.order_by("pk").values_list(*about, "request", "reply").iterator(200):
            sent = json.loads(request)
            turns = sent.pop("messages", [])
            system = sent.pop("system", "") or next((x["content"] for x in turns if x["role"] == "system"), "")
            sent.pop("input", None)
            if prompt := system and hashed(system)[:16]:
                prompts[prompt] = system
            yield *known, prompt, json.dumps(sent, ensure_ascii=False), hashed(request), hashed(reply)

    return Table(
        ("judge", "purpose", "item", "outcome", "model", "prompt", "parameters", "request_sha256", "reply_sha256"),
        rows(),
    )
