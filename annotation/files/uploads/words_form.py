"""The second thing to confirm: who the raters are, and which criteria and levels the labels stand for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django import forms

from annotation.errors import Refusal
from annotation.files.importing.answers import LIKE_A_GAP, level_of
from annotation.files.importing.guess import guess_kind
from annotation.files.importing.mapping import DOES_NOT_APPLY, MISSING, Words
from annotation.files.importing.proposal import Proposal, merged, propose
from annotation.files.importing.survey import CriterionFound, Survey
from annotation.models import CriterionVersion, Project
from annotation.projects.views import ExpertiseForm, ProjectForm
from annotation.rubrics.levels import meaning
from annotation.rubrics.queries import current_criteria
from annotation.text import folded
from annotation.web import Form

MOST_RATERS = 300
MOST_ASKED = 50
NEW, OUT = "(new)", "(out)"
KIND_CHOICES = [("human", "A person"), ("judge", "A judge"), ("final", "The final answer")]
NO_LEVEL = [(MISSING, "No answer"), (DOES_NOT_APPLY, "Does not apply")]
SCALES = {"nominal": "Categories, in no order", "ordinal": "Ordered levels", "interval": "Evenly spaced numbers"}
FIXED_SCALES = {"multi": "Pick several", "pairwise": "The better of two", "text": "A note, never scored"}


@dataclass
class Value:
    text: str
    count: int
    level: str = ""  # that it is read as, where that is plain
    ask: str = ""  # or else the name of the field that asks
    passes: str = ""


@dataclass
class Card:
    """One criterion that the files name."""

    found: CriterionFound
    use: str
    proposal: Proposal | None = None
    values: list[Value] = field(default_factory=list)


class WordsForm(Form):
    final_saw_judges = forms.BooleanField(
        label="Whoever gave the final answers could see the judges’ labels",
        required=False,
        help_text="Then they are kept, but no judge is measured against them.",
    )

    def __init__(self, *args: Any, project: Project | None, survey: Survey, words: Words, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.words, self.versions = words, {x.key: x for x in current_criteria(project)} if project else {}
        if project is None:
            self.fields |= {"name": ProjectForm().fields["name"], "expertise": ExpertiseForm().fields["expertise"]}
        known = {folded(rater.name): rater.kind for rater in project.raters.all()} if project else {}
        kinds = {
            x.name: words.kinds.get(x.name) or x.kind or known.get(folded(x.name)) or guess_kind(x.name)
            for x in survey.raters
        }
        self.raters = sorted(survey.raters, key=lambda x: (kinds[x.name] == "human", -x.labels))[:MOST_RATERS]
        self.more_raters = len(survey.raters) - len(self.raters)
        for r, rater in enumerate(self.raters):
            self._choice(f"kind-{r}", f"What {rater.name} is", KIND_CHOICES, kinds[rater.name])
        self.cards = [self._card(c, found) for c, found in enumerate(survey.criteria)]

    @property
    def asks_anew(self) -> bool:
        """Whether a criterion was given another use, which brings questions that have not been seen yet."""
        return any(self.data.get(f"shown-{c}") != card.use for c, card in enumerate(self.cards))

    def clean(self) -> None:
        """Only categories can do without a place."""
        for c, card in enumerate(self.cards):
            if self.cleaned_data.get(f"scale-{c}") in ("ordinal", "interval"):
                for value in (x for x in card.values if self.cleaned_data.get(x.ask) == ""):
                    self.add_error(value.ask, "Give it a place.")

    def rater_rows(self) -> list[tuple[Any, forms.BoundField]]:
        return [(rater, self[f"kind-{r}"]) for r, rater in enumerate(self.raters)]

    def card_rows(self) -> list[dict[str, Any]]:
        def bound(name: str) -> forms.BoundField | None:
            return self[name] if name in self.fields else None

        return [
            {"card": card, "rows": [(x, bound(x.ask), bound(x.passes)) for x in card.values]}
            | {part: bound(f"{part}-{c}") for part in ("use", "key", "scale")}
            for c, card in enumerate(self.cards)
        ]

    def read(self) -> tuple[Words, list[dict[str, Any]]]:
        """What the files' words stand for, and the criteria to add to the rubric."""
        typed, new = self.cleaned_data, []
        words = Words(replace=self.words.replace, final_saw_judges=typed["final_saw_judges"])
        words.kinds = {rater.name: typed[f"kind-{r}"] for r, rater in enumerate(self.raters)}
        for c, card in enumerate(self.cards):
            key = typed[f"key-{c}"] if card.proposal else "" if card.use == OUT else card.use
            said = {value.text: typed[value.ask] for value in card.values if value.ask}
            if card.proposal:
                proposal, said = self._confirmed(card, Proposal(key, typed[f"scale-{c}"]), said)
                new.append(proposal.as_document())
            words.criteria[card.found.name] = key
            words.read_as[key] = words.read_as.get(key, {}) | said
        if all(card.use == OUT for card in self.cards):
            raise Refusal("Every criterion is left out, so there are no labels to import.")
        return words, new

    def _confirmed(self, card: Card, new: Proposal, places: dict[str, str]) -> tuple[Proposal, dict[str, str]]:
        """Labels that were given the same place are one level, which the first of them names."""
        if new.scale == "text":
            return new, {}
        at, last = defaultdict(list), len(card.values)
        places = {text: place or str(last + n) for n, (text, place) in enumerate(places.items(), 1)}
        for index, value in enumerate(card.values, 1):
            at[places.get(value.text, str(index))].append(value)
        levels = [at[place] for place in sorted(filter(str.isdecimal, at), key=int)]
        new.counts = {values[0].text: values[0].count for values in levels}
        new.passing = [values[0].text for values in levels if any(self.cleaned_data.get(x.passes) for x in values)]
        return new, {text: at[place][0].text if place.isdecimal() else place for text, place in places.items()}

    def _choice(self, name: str, label: str, choices: list[tuple[str, str]], initial: str) -> str:
        widget = forms.Select({"aria-label": label})
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, initial=initial, widget=widget)
        return name

    def _card(self, c: int, found: CriterionFound) -> Card:
        uses = [*((key, f"The criterion {key}") for key in self.versions), (NEW, "A new criterion"), (OUT, "Leave out")]
        given = [self.data.get(f"use-{c}"), self.initial.get(f"use-{c}"), self.words.criteria.get(found.name)]
        card = Card(found, next((use for use in given if use in dict(uses)), None) or self._likely_use(found))
        self._choice(f"use-{c}", "Use as", uses, card.use)
        self.fields[f"use-{c}"].widget.attrs |= {
            "hx-post": "",
            "hx-select": "#words",
            "hx-target": "#words",
            "hx-swap": "outerHTML",
        }
        if card.use == NEW:
            self._ask_for_order(c, card)
        elif card.use != OUT and not (version := self.versions[card.use]).is_note:
            self._ask_for_levels(c, card, version)
        return card

    def _likely_use(self, found: CriterionFound) -> str:
        if found.name:
            return next((key for key in self.versions if key.casefold() == found.name.casefold()), NEW)
        fitting = {
            key: sum(count for text, count in found.values.items() if level_of(version, text) is not None)
            for key, version in self.versions.items()
        }
        best = max(fitting, key=fitting.__getitem__, default=NEW)
        return best if 2 * fitting.get(best, 0) > sum(found.values.values()) else NEW

    def _ask_for_levels(self, c: int, card: Card, version: CriterionVersion) -> None:
        choices = [("", "Choose…"), *((level.label, str(level)) for level in version.levels), *NO_LEVEL]
        values = card.found.values
        levels = {text: level_of(version, text) for text in values}
        unknown = merged({text: count for text, count in values.items() if levels[text] is None})
        for v, (text, count) in enumerate(list(unknown.items())[:MOST_ASKED]):
            before = self.words.read_as.get(version.key, {}).get(text, "")
            ask = self._choice(f"read-{c}-{version.pk}-{v}", f"What {text} is read as", choices, before)
            card.values.append(Value(text, count, ask=ask))
        known = sorted((level, text) for text, level in levels.items() if level is not None)
        card.values += [Value(text, values[text], version.in_words(level)) for level, text in known[:MOST_ASKED]]

    def _ask_for_order(self, c: int, card: Card) -> None:
        card.proposal = proposal = propose(card.found)
        self.fields[f"key-{c}"] = forms.CharField(label="Its name", max_length=60, initial=proposal.key)
        scales = SCALES if proposal.scale in SCALES else {proposal.scale: FIXED_SCALES[proposal.scale]}
        # Whether words have an order changes the verdict, and only a person can say.
        unsure = proposal.scale == "nominal" and len(proposal.counts) > 2
        offered = {"": "Choose…"} if unsure else {}
        offered |= scales | {"text": FIXED_SCALES["text"]}
        self._choice(f"scale-{c}", "Scale", list(offered.items()), "" if unsure else proposal.scale)
        if proposal.scale not in SCALES:
            card.values = [Value(text, count, text) for text, count in proposal.counts.items()]
            return
        labels = proposal.counts | proposal.unsure
        places = [(str(place), f"Level {place}{' (lowest)' * (place == 1)}") for place in range(1, len(labels) + 1)]
        are_numbers = all(isinstance(meaning(text), float) for text in proposal.counts)
        for v, (text, count) in enumerate(labels.items()):
            sure = text in proposal.counts
            placed = sure and are_numbers
            choices = [*[("", "Choose…")] * (not placed), *places, *NO_LEVEL]
            initial = str(v + 1) if placed else MISSING if meaning(text) in LIKE_A_GAP[2:] else ""
            passes = forms.BooleanField(required=False, initial=text in proposal.passing)
            passes.widget.attrs["aria-label"] = f"{text} passes"
            self.fields[f"passes-{c}-{v}"] = passes
            ask = self._choice(f"place-{c}-{v}", f"The place of {text}", choices, initial)
            self.fields[ask].required = placed or not sure
            card.values.append(Value(text, count, ask=ask, passes=f"passes-{c}-{v}"))
