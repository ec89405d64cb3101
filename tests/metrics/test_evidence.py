import hashlib
import io
import json
import random
import re
import subprocess
import sys
import tracemalloc
from zipfile import ZipFile

import pytest
from django.utils import timezone

from annotation.errors import Refusal
from annotation.items.search import ItemFilter
from annotation.rounds.drawing import by_field, draw_at_random
from annotation.rounds.opening import Terms, open_round
from annotation.rubrics.actions import add_example
from metrics.evidence import recomputing
from metrics.evidence.pack import write_evidence
from metrics.evidence.verifying import verify_pack
from tests.support.making import load, make_project, report, rule
from tests.support.samples import RUBRIC, json_lines, labels_file

MARKUP = "<img src=x>"
LABELS = labels_file(a="0122x" * 9, b="01120" * 9, c="01220" * 9, judge="0!220" * 9)


def evidence(project, **options):
    write_evidence(project=project, file=(file := io.BytesIO()), actor=None, **{"pseudonyms": False} | options)
    with ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def verify(files, *, rehash=False, **options):
    if rehash:
        sums = [f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items() if name != "SHA256SUMS"]
        files = files | {"SHA256SUMS": "".join(sums)}
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return "\n".join(verify_pack("pack.zip", file, **options))


def changed(files, name, old, new):
    assert old in files[name]
    return files | {name: files[name].replace(old, new, 1)}


@pytest.fixture
def pack(project, lead):
    load(project, labels=LABELS)
    rule(project, lead, "q2", 0)
    rule(project, lead, "q3", None)
    return evidence(project)


def test_a_pack_holds_the_projects_report_and_verifies_by_other_peoples_code(project, pack):
    assert json.loads(pack["report.json"])["criteria"] == report(project)
    said = verify(pack)
    assert f"alpha {report(project)['accuracy']['humans']['alpha']['value']:.4f} (krippendorff)" in said
    assert re.search(r"kappa of a and b [\d.]+ \(scikit-learn\)", said)
    fingerprint = re.search(r"\w{64}", project.events.get(kind="evidence").detail)[0]
    assert "as you were told" in verify(pack, fingerprint=fingerprint)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("labels.csv", b"q0,accuracy,a,human,0", b"q0,accuracy,a,human,1"),
        ("labels.csv", b"q0,accuracy,judge,judge,0", b"q0,accuracy,judge,judge,2"),
        ("report.json", b'"failed": 9', b'"failed": 0'),
        ("references.csv", b"q2,0", b"q2,2"),
        ("report.json", b'"verdict": "not_proven"', b'"verdict": "can_stand_in"'),
    ],
)
def test_a_change_fails_by_its_hash_by_its_figures_and_by_the_fingerprint(pack, name, old, new):
    altered = changed(pack, name, old, new)
    with pytest.raises(Refusal, match=f"“{name}” has been changed"):
        verify(altered)
    with pytest.raises(Refusal, match="its labels contradict"):
        verify(altered, rehash=True)
    with pytest.raises(Refusal, match="not the pack that has that fingerprint"):
        verify(altered, rehash=True, fingerprint=hashlib.sha256(pack["SHA256SUMS"]).hexdigest())


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("tuned", [False, True])
def test_a_judge_that_ran_with_a_ruled_item_as_an_example_verifies(project, lead, add_judge, run, split, tuned):
    items = [{"id": f"q{n}", "answer": f"Answer {n}.", "split": "test" if n % 2 else "train"} for n in range(12)]
    load(project, items=json_lines(items), labels=labels_file(a="012" * 4, b="011" * 4))
    project.criteria.update(first_compared_at=timezone.now() if tuned else None)
    add_example(ruling=rule(project, lead, "q1" if split == "test" else "q2", 1), actor=lead.user)
    project.refresh_from_db()
    run(add_judge(project))
    assert ("is tuned" in verify(evidence(project))) == tuned


def test_a_missing_an_added_or_a_garbled_file_fails(pack):
    for files, options, message in [
        ({name: data for name, data in pack.items() if name != "rulings.csv"}, {}, "“rulings.csv” is missing"),
        (pack | {"more.html": b""}, {}, "“more.html” was added"),
        (changed(pack, "labels.csv", b"a,human,0", b"a,human,9"), {"rehash": True}, "is damaged"),
        ({"labels.csv": b""}, {}, "is not an evidence pack"),
    ]:
        with pytest.raises(Refusal, match=message):
            verify(files, **options)


SCALES = {
    "nominal": ["x", "y", "=z"],
    "ordinal": ["3", "2", "1", "0"],
    "interval": ["-1", "0", "2.5", "10"],
    "multi": ["x", "y", "z"],
}


@pytest.mark.once
@pytest.mark.parametrize("seed", range(3))
def test_any_labels_on_any_scale_verify(db, seed):
    rng = random.Random(seed)
    criteria = [{"key": x, "scale": x, "levels": [{"label": y} for y in SCALES[x]]} for x in SCALES]
    project, rows = make_project(rubric=json.dumps({"criteria": criteria})), []
    for scale, labels in SCALES.items():
        labels = [*labels, "x; y", "x; y; z", "(none)"] if scale == "multi" else labels
        for item in range([3, 45, 60][seed]):
            usual = rng.choice(labels)
            for rater, replicate in [("a", 1), ("b", 1), ("c", 1), *(("judge", n) for n in range(4))]:
                label = rng.choices([usual, rng.choice(labels), ""], [7, 2, 1])[0]
                state = (
                    ""
                    if label
                    else rng.choice(["not_applicable", "failed"] if rater == "judge" else ["", "not_applicable"])
                )
                kind = "judge" if rater == "judge" else "human"
                about = {"item": f"-{item}x", "criterion": scale, "rater": rater, "kind": kind, "replicate": replicate}
                rows.append(about | {"label": label, "state": state})
    load(project, labels=json_lines(rows))
    assert verify(evidence(project, pseudonyms=seed == 2)).count("(krippendorff)") == 4


def test_an_empty_project_and_one_too_large_for_krippendorff_verify(project, monkeypatch):
    assert "alpha undefined" in verify(evidence(project))
    load(project, labels=LABELS)
    monkeypatch.setattr(recomputing, "MOST_CELLS", 10)
    assert "too large for krippendorff" in verify(evidence(project))


@pytest.mark.once
def test_verifying_takes_under_200_bytes_for_each_label(project):
    load(project, labels=labels_file(**dict.fromkeys(["a", "b", "c", "d", "judge"], "012" * 1000)))
    write_evidence(project=project, file=(file := io.BytesIO()), actor=None, pseudonyms=False)
    list(verify_pack("pack.zip", file))  # The libraries load some of their code on first use.
    tracemalloc.start()
    list(verify_pack("pack.zip", file))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak / 15_000 < 200


def test_pseudonyms_leave_no_name_and_change_no_figure(project, member):
    lead, names = member(project, "lead", "leopoldine"), {"a": "anastasia", "b": "benedikt", "c": "chidiebere"}
    named = re.sub(r",([abc]),human", lambda x: f",{names[x[1]]},human", LABELS)
    load(project, labels=named)
    load(project, labels="item,criterion,rater,label,rationale\nq0,polite,anastasia,No,As benedikt said")
    project.batches.update(name="from anastasia.csv")
    rule(project, lead, "q2", 0, reason="chidiebere slipped")
    lead.get("/p/desk/export/gold.csv")
    plain, packs = evidence(project), [evidence(project, pseudonyms=True) for _ in range(2)]
    for name in [*names.values(), "leopoldine"]:
        assert [name.encode() in b"".join(files.values()) for files in (plain, packs[0])] == [True, False]
    assert "Verified" in verify(packs[0])
    before, after = (json.loads(x["report.json"])["criteria"]["accuracy"] for x in (plain, packs[0]))
    assert after["humans"]["alpha"] == pytest.approx(before["humans"]["alpha"])
    assert [x["name"] for x in json.loads(packs[0]["method.json"])["samples"]] == ["import 1"] * 2
    assert set(re.findall(rb"import \d", packs[0]["labels.csv"])) == {b"import 1"}
    assert list(after["judges"]["judge"]["alt_test"]["annotators"]) == ["Person 1", "Person 2", "Person 3"]


def test_the_page_is_self_contained_and_shows_text_as_text(db):
    project = make_project(rubric=RUBRIC.replace("Help desk", MARKUP).replace("Wrong", MARKUP))
    load(project, labels=LABELS.replace(",a,", f",{MARKUP},"))
    page = evidence(project)["report.html"].decode()
    assert "&lt;img src=x&gt;" in page
    assert not re.search(r"<(img|script|link|a)\b|url\(|@import", page)
    headings = {
        "Methods",
        "Rubric versions",
        "How the samples were drawn",
        "Bias audit",
        "Looks at the test set",
        "Limits",
    }
    assert headings < set(re.findall("<h2>(.*?)</h2>", page))


@pytest.mark.once
def test_the_commands_gate_a_build_and_verify_with_no_database(installation):
    run = installation.run
    run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", RUBRIC))
    good = "012" * 15
    labels = labels_file(a=good, b=good, c=good, judge=good, judge2="201" * 15)
    run("import", "desk", "--labels", installation.write("labels.csv", labels))
    run("report", "desk", "--require", "judge")
    for options, code, message in [
        (["judge2"], 3, "judge2 on accuracy: Not proven"),
        (["judge", "--on", "polite"], 3, "judge on polite: It has labelled nothing"),
        (["jduge"], 1, "There are: judge, judge2"),
    ]:
        done = run("report", "desk", "--require", *options, ok=False)
        assert (done.returncode, message in done.stderr) == (code, True)
    fingerprint = re.search(r"\w{64}", run("export", "desk", "--evidence", "pack.zip").stderr)[0]
    nowhere = installation.env | {"ANCHORLINE_HOME": str(installation.folder / "unused"), "DATABASE_URL": "nonsense"}
    command = [
        sys.executable,
        "-m",
        "anchorline",
        "verify",
        installation.folder / "pack.zip",
        "--fingerprint",
        fingerprint,
    ]
    assert (
        "judge can stand in: true"
        in subprocess.run(command, env=nowhere, capture_output=True, text=True, check=True).stdout
    )
    assert not (installation.folder / "unused").exists()


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_no_pack_holds_the_metadata_that_items_are_grouped_or_drawn_by(project, pseudonyms):
    items = json_lines({"id": f"q{n}", "answer": f"Answer {n}", "email": f"{n % 9}@secret.example"} for n in range(45))
    load(project, items=items, labels=LABELS, metadata="email", group_by="email")
    where = ItemFilter(text="secret" * pseudonyms)
    draw = draw_at_random(project, 9, strata=by_field(project, "email", equal=True), where=where)
    open_round(project=project, name="Gold", draw=draw, terms=Terms(overlap=1), actor=None)
    files = evidence(project, pseudonyms=pseudonyms)
    assert [name for name, data in files.items() if b"secret" in data] == []
    assert len({line.split(b",")[1] for line in files["items.csv"].splitlines()[1:]}) == 9
    assert "(krippendorff)" in verify(files)
