"""Whatever has happened to a file, it is imported or refused: by its options, or as the pages would guess."""

import os
import random
from pathlib import Path

import pytest
from django.db import transaction

from annotation.errors import Refusal
from annotation.files.actions import run_import
from annotation.files.importing.guess import guess_mapping
from annotation.files.importing.mapping import Reading, Words
from annotation.files.importing.options import Plan
from annotation.files.importing.preview import preview
from annotation.files.importing.survey import survey
from annotation.files.uploads.words_form import WordsForm
from tests.annotation.test_import_formats import SHAPES
from tests.support.making import bring, source

pytestmark = pytest.mark.once
TRIES = int(os.environ.get("ANCHORLINE_TEST_EXAMPLES", 8))
PIECES = [
    b",",
    b";",
    b'"',
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"{",
    b"[",
    b"]",
    b"null",
    b"1e999",
    b"-",
    b" ",
    b"id",
    b"[]",
    b"{}",
]
PIECES += ["İß".encode(), b"label", b"rater", b"true", b"\\ud800", b"9" * 30]
FILES = [(content if isinstance(content, bytes) else content.encode(), options) for content, options in SHAPES.values()]
FILES += [(path.read_bytes(), {}) for path in sorted((Path(__file__).parent / "tools").glob("*.*"))]


def damaged(rng, content):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        content = content[:at] + rng.choice([b"", *PIECES]) + content[at + rng.choice([0, 0, 1, 4, 30]) :]
    return content


def as_the_pages_would(project, file):
    files = [(file, guess_mapping(preview(file, Reading()), project))]
    form = WordsForm(project=project, survey=survey(files), words=Words())
    assert len(form.card_rows()) == len(form.cards)
    run_import(project=project, actor=None, plan=Plan(files, Words()))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_is_imported_or_refused_whole(project):
    rng, outcomes = random.Random(0), set()
    for content, options in FILES * TRIES:
        file = damaged(rng, content)
        for way in (lambda x, options=options: bring(project, x, **options), lambda x: as_the_pages_would(project, x)):
            with transaction.atomic():
                try:
                    way(source(file))
                    outcomes.add("imported")
                except Refusal:
                    assert not project.items.exists()
                    outcomes.add("refused")
                transaction.set_rollback(True)
    assert outcomes == {"imported", "refused"}
