import random
from html.parser import HTMLParser

import pytest

from annotation.files.documents import read_document
from annotation.rubrics.advice import advise
from annotation.rubrics.queries import rubric_at
from annotation.rubrics.schema import Rubric, as_yaml
from annotation.rubrics.starters import NAMES, starters
from tests.support.labelling import words
from tests.support.making import source
from tests.support.samples import RUBRIC

EDIT = "/p/desk/rubric/edit/"


class Inputs(HTMLParser):
    """What a browser would send from the page's first form."""

    def __init__(self, page):
        super().__init__()
        self.values, self.open, self.select = {}, None, None
        self.feed(page.split("</form>")[0])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "input" and attrs.get("type") != "file" and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.values[attrs["name"]] = attrs.get("value", "on")
        elif tag == "textarea":
            self.open, self.values[attrs["name"]] = attrs["name"], ""
        elif tag == "select":
            self.select = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.values[self.select] = attrs["value"]

    def handle_data(self, data):
        if self.open:
            self.values[self.open] += data

    def handle_endtag(self, tag):
        self.open = None


@pytest.fixture
def press(lead):
    def press(button, **typed):
        sent = Inputs(press.page).values | {name.replace("_", "."): value for name, value in typed.items()}
        press.page = lead.post(EDIT, sent | {"do": button}, follow=True).text
        return words(press.page)

    press.page = lead.get(EDIT).text
    return press


def saved(project):
    project.refresh_from_db()
    return rubric_at(project)


def read(text):
    return read_document(source(text, "rubric.yaml"), Rubric)


@pytest.mark.parametrize("name", NAMES)
def test_a_starter_draws_no_advice_and_passes_through_the_form_and_yaml_unchanged(project, lead, press, name):
    for button in (f"starter {name}", "yaml", "form", "review"):
        press(button)
    assert saved(project) == starters()[name]
    assert read(lead.get("/p/desk/rubric/versions/2.yaml").text) == starters()[name]
    assert advise(starters()[name]) == []


def test_a_project_can_begin_from_a_starter(lead):
    lead.post("/projects/new/", {"name": "Safe", "expertise": "crowd", "starter": "safety"})
    assert "Hazards" in lead.get("/p/safe/rubric/").text


def test_saving_without_an_edit_makes_no_version(project, press):
    assert "Nothing has changed" in press("review")
    assert project.rubric_versions.count() == 1


def test_parts_can_be_added_moved_and_removed(project, press):
    press("add criteria")
    press("add criteria.2.levels", criteria_2_name="Tone of voice")
    press("add criteria.2.levels.2.examples")
    press("up criteria.2", criteria_2_levels_2_examples_0_text="Warm,\r\nand brief.")
    press("remove criteria.0")
    press("remove criteria.0.levels.0")
    press("review")
    tone, polite = saved(project).criteria
    assert (tone.key, [level.label for level in tone.levels], polite.key) == ("tone_of_voice", ["1", "2"], "polite")
    assert tone.levels[1].examples[0].text == "Warm,\nand brief."


def test_a_mistake_is_placed_and_nothing_typed_is_lost(project, press):
    assert "Criterion 2, level 1: `label` is missing" in press("review", criteria_1_levels_0_label="", title="Mine")
    assert (Inputs(press.page).values["title"], project.rubric_versions.count()) == ("Mine", 1)
    press("yaml")
    assert "title: Mine" in Inputs(press.page).values["yaml"]


def test_the_preview_shows_the_annotators_view_and_the_advice_without_saving(project, press):
    says = press("preview", criteria_0_levels_0_anchor="Correct and complete", criteria_0_levels_0_name="Bad")
    assert ("“0” and “2” have the same anchor" in says, "0 Bad Correct and complete" in says) == (True, True)
    assert saved(project) == read(RUBRIC)


LEVELS = "levels: [{label: 0, anchor: Bad.}, {label: 1, anchor: Good.}]"
SEVEN = f"levels: [{', '.join(f'{{label: {n}, anchor: Grade {n}.}}' for n in range(7))}]"


@pytest.mark.parametrize(
    ("criterion", "advice"),
    [
        ("key: tone, levels: [{label: 0}, {label: 1, anchor: Good.}]", "no anchor, in: tone"),
        (f"key: tone, {SEVEN}", "tone has 7 levels"),
        (f"key: tone, question: 'Is it correct and polite?', {LEVELS}", "seems to ask two things"),
        (f"key: tone, question: 'Is it true? Is it kind?', {LEVELS}", "seems to ask two things"),
        (f"key: clear_and_brief, {LEVELS}", "seems to ask two things"),
        (f"key: overall, {LEVELS}", "lone overall score"),
        (f"key: fit, question: 'Do the question and the answer match?', {LEVELS}", None),
    ],
)
def test_advice_names_each_weakness_and_nothing_else(criterion, advice):
    given = advise(read(f"criteria: [{{scale: ordinal, {criterion}}}]"))
    assert [advice in sentence for sentence in given] == [True] * bool(advice)


def test_any_text_survives_yaml_out_and_in():
    rng = random.Random(0)
    bits = [*"ab :#-'\"{}[],|>\\\n\t%&*!~é回🙂\x85\u2028\xa0\ufeff", "null", "No", "007", "\n\n", "  ", "\r"]
    for _ in range(300):
        a, b, c = ("x" * rng.randrange(2) + "".join(rng.choices(bits, k=rng.randrange(1, 8))) for _ in range(3))
        levels = [{"label": "No", "anchor": a, "examples": [{"text": f"{b}.", "why": c}]}, {"label": "~", "name": b}]
        rubric = Rubric(guidelines=c, criteria=[{"key": "k", "scale": "nominal", "question": a, "levels": levels}])
        assert read(as_yaml(rubric.as_document())) == rubric
