"""Writes the evidence pack."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from hashlib import sha256
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.template.loader import render_to_string
from django.utils import timezone

from annotation.bulk import snapshot
from annotation.files.writing import Table, as_csv
from annotation.models import Project, Rater, User
from annotation.projects.writing import log
from annotation.rubrics.queries import current_criteria
from annotation.rubrics.schema import as_yaml
from metrics.evidence import SUMS
from metrics.evidence.conclusions import Score, scores_of
from metrics.evidence.pseudonyms import Names, Pseudonyms
from metrics.evidence.record import calls_table, items_table, record_of
from metrics.labels import Labels
from metrics.loading import load_labels
from metrics.reports.as_json import report_as_json
from metrics.reports.build import CriterionReport, report_on
from metrics.reports.wording import DEPENDABLE_ALPHA, headline
from metrics.stats.data import ABSENT
from metrics.transfer.actions import note_export
from metrics.transfer.tables import TABLES


class _Pack:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.hashes: dict[str, str] = {}

    def add(self, name: str, content: str | Table) -> None:
        digest = sha256()
        with self.archive.open(name, "w", force_zip64=True) as member:
            for piece in [content.encode()] if isinstance(content, str) else as_csv(content):
                member.write(piece)
                digest.update(piece)
        self.hashes[name] = digest.hexdigest()


def write_evidence(*, project: Project, file: IO[bytes], actor: User | None, pseudonyms: bool) -> str:
    """Return its fingerprint, which the project's log keeps too."""
    note_export(project, actor, "the evidence")
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        pack = _Pack(archive)
        with snapshot():
            project.refresh_from_db()
            names = Pseudonyms(project) if pseudonyms else Names()
            loaded = [
                names.in_labels(labels) for labels in load_labels(project, current_criteria(project), afresh=True)
            ]
            keys = list(project.items.order_by("pk").values_list("key", flat=True))
            _add_sources(pack, project, names)
        # This can note a look at the test items, so it stands outside the snapshot, and before the record.
        report = [report_on(project, labels, viewer=actor, epsilon=project.epsilon) for labels in loaded]
        figures = report_as_json(project, report, epsilon=project.epsilon)
        figures["caveats"] = [names.sentence(caveat) for caveat in figures["caveats"]]
        scores = list(scores_of(project, loaded, actor))
        record = {"made_at": timezone.now(), "pseudonyms": pseudonyms} | record_of(project, names)
        pack.add("references.csv", Table(("criterion", "item", "label"), _references(loaded, keys)))
        pack.add("measured.csv", Table(("criterion", "judge", "item"), _measured(report, keys)))
        documents = {"report.json": figures, "scores.json": list(map(asdict, scores)), "method.json": record}
        for name, content in documents.items():
            pack.add(name, json.dumps(content, cls=DjangoJSONEncoder, ensure_ascii=False, allow_nan=False, indent=1))
        pack.add("report.html", _page(project, report, scores, record, figures, pack.hashes))
        pack.add(SUMS, "".join(f"{digest}  {name}\n" for name, digest in sorted(pack.hashes.items())))
    log(project, actor, "evidence", f"Made an evidence pack with the fingerprint {pack.hashes[SUMS]}.")
    return pack.hashes[SUMS]


def _add_sources(pack: _Pack, project: Project, names: Names) -> None:
    prompts: dict[str, str] = {}
    for table in ("labels", "history", "rulings"):
        pack.add(f"{table}.csv", names.in_table(TABLES[table](project)))
    pack.add("items.csv", items_table(project))
    pack.add("calls.csv", calls_table(project, prompts))
    for name, prompt in prompts.items():
        pack.add(f"prompts/{name}.txt", prompt)
    for rubric in project.rubric_versions.order_by("number"):
        pack.add(f"rubrics/{rubric.number}.yaml", as_yaml(rubric.document))


def _references(loaded: Iterable[Labels], keys: list[str]) -> Iterator[tuple[str, str, str]]:
    """The rulings that judges are measured against. An empty label is “no single answer”."""
    for labels in loaded:
        own = labels.version.criterion.versions.get(pk=labels.version.pk)  # On a `multi` scale, the other is a copy.
        for item, level in labels.rulings.tolist():
            yield own.key, keys[item], "" if level == ABSENT else own.in_files(labels.answer(level))


def _measured(report: Iterable[CriterionReport], keys: list[str]) -> Iterator[tuple[str, str, str]]:
    for criterion in report:
        for judge in criterion.judges:
            about = criterion.version.key, judge.rater.name
            yield from ((*about, keys[item]) for item in np.flatnonzero(judge.labels != ABSENT).tolist())


def _page(
    project: Project,
    report: list[CriterionReport],
    scores: list[Score],
    record: dict[str, Any],
    figures: dict[str, Any],
    hashes: dict[str, str],
) -> str:
    imported = set(project.raters.filter(imported=True).values_list("kind", flat=True))
    context = {
        "headline": headline(report),
        "criteria": [(x, record["criteria"][x.version.key]["rubric_versions"], x.people.pairs(10)) for x in report],
        "people": len({name for criterion in report for name in criterion.people.names}),
        "judges": len({judge.rater.pk for criterion in report for judge in criterion.judges}),
        "items": max(criterion.people.items for criterion in report),
        "weak": [
            x.version.name
            for x in report
            if x.people.alpha.value is not None and x.people.alpha.value < DEPENDABLE_ALPHA
        ],
        "imported_people": Rater.Kind.HUMAN in imported,
        "imported_judges": Rater.Kind.JUDGE in imported,
        "scores": scores,
        "record": record,
        "figures": figures,
        "hashes": sorted((name, digest) for name, digest in hashes.items() if "/" not in name),
        "style": (settings.ASSETS / "static" / "evidence.css").read_text(encoding="utf-8"),
    }
    return render_to_string("evidence/report.html", context)
