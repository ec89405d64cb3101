import csv
import io
import random

import pytest

from annotation.models import Annotation
from tests.support.making import load, make_project, report, stored
from tests.support.samples import json_lines, labels_file

PIECES = ["=", "+", "-", "@", "'", '"', ",", ";", "\n", "\t", " ", "1", "SUM(A1)", "退款", "🙂", "\\", "<b>", "\u2028"]


def download(client, name):
    return b"".join(client.get(f"/p/desk/export/{name}").streaming_content)


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("seed", range(5))
def test_any_text_survives_export_and_import(project, lead, seed, extension):
    rng = random.Random(seed)
    texts = sorted({"".join(rng.choices(PIECES, k=rng.randint(1, 6))).strip() for _ in range(80)} - {""})
    labels = [{"item": text, "criterion": "accuracy", "rater": text, "label": 0, "rationale": text} for text in texts]
    load(project, items=json_lines({"id": text, "=answer": text} for text in texts), labels=json_lines(labels))
    copy = make_project("copy")
    load(copy, items=download(lead, f"items.{extension}"), labels=download(lead, f"labels.{extension}"))

    def contents(of):
        labels = Annotation.objects.filter(item__project=of).values_list("item__key", "rater__name", "rationale")
        return sorted(labels), sorted(of.items.values_list("key", "group", "split", "content"))

    assert contents(copy) == contents(project)
    assert [key for key, *_ in contents(copy)[0]] == texts


def test_no_cell_can_run_as_a_formula(project, lead):
    load(
        project,
        labels=json_lines([{"item": "@x", "criterion": "polite", "rater": "+a", "label": "No", "rationale": "=1+1"}]),
    )
    data = download(lead, "labels.csv")
    [row] = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert data.startswith(b"\xef\xbb\xbf")
    assert (row["item"], row["rater"], row["rationale"]) == ("'@x", "'+a", "'=1+1")


def test_an_export_gives_the_same_report_elsewhere_and_is_logged(project, lead):
    load(project, labels=labels_file(a="0122x" * 9, b="01120" * 9, judge="0!210" * 9))
    copy = make_project("copy")
    load(copy, labels=download(lead, "labels.csv"))
    assert (stored(copy), report(copy)) == (stored(project), report(project))
    assert project.events.filter(kind="export", actor=lead.user).exists()


def test_indentation_survives_csv(project, lead):
    load(project, items='id,code\n1,"    if x:\n        y()"')
    copy = make_project("copy")
    load(copy, items=download(lead, "items.csv"))
    assert copy.items.get().values == {"code": "    if x:\n        y()"}
