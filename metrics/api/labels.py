from typing import Any

from django.db.models import Exists, OuterRef, Q
from rest_framework import serializers

from annotation.labels.counting import of_items
from annotation.labels.viewing import note_comparison, sealed, unseal, view_labels
from annotation.models import Annotation, Rater, Standing
from annotation.projects.access import LEADS, READERS
from annotation.rubrics.queries import current_criteria, pooled
from metrics.api.base import Endpoint, operation
from metrics.api.imports import LabelMapping, import_rows, rows_field
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Notes, Shape, flag, text, whole

OF_JUDGES = Q(rater__kind=Rater.Kind.JUDGE)
FILTERS = {"criterion": "version__criterion__key", "rater": "rater__name", "kind": "rater__kind"}
FILTERS |= {"state": "state", "round": "batch__round"}


class Label(Shape):
    item = text()
    criterion = text()
    rater = text()
    kind = serializers.ChoiceField(Rater.Kind.values)
    label: Any = text("In the words of its rubric version. Empty unless the state is `scored` or `note`.")
    state = serializers.ChoiceField(Annotation.State.values)
    replicate = whole()
    rationale = text()
    rubric_version = whole()
    standing = serializers.ChoiceField(Standing.values, help_text="Only blind labels count in the statistics.")
    replaced = serializers.BooleanField()
    given_at = serializers.DateTimeField()


class LabelQuery(Paged):
    item = text(required=False)
    criterion = text(required=False)
    rater = text(required=False)
    kind = serializers.ChoiceField(Rater.Kind.values, required=False)
    state = serializers.ChoiceField(Annotation.State.values, required=False)
    round = whole(required=False)
    history = flag("Also those that do not count: calibration, hidden checks, earlier answers.")


class NewLabels(LabelMapping):
    labels = rows_field(
        "Objects with `item`, `criterion`, `rater` and `label`, or with an `id` and a key for each rater."
    )


HELD_BACK = whole("On the first page, how many judges' labels the seal on the test items leaves out.", allow_null=True)


class Labels(Endpoint):
    @operation("list_labels", READERS, query=LabelQuery, gives=page_of(Label, held_back=HELD_BACK))
    def get(self) -> Any:
        """List labels.

        As on a page, judges' labels on sealed test items are held back, and you can no longer label blind an item whose
        labels you have fetched.
        """
        project, query = self.project, self.query
        own = Annotation.objects.filter(rater__in=project.raters.all())
        # Not `counts=True`: SQLite would then take the index of such labels, and sort them all for each page.
        counting = Q(counts__gt=False, version__in=pooled(current_criteria(project)))
        wanted = own.filter(
            Q() if query["history"] else counting,
            Q(item__in=project.items.filter(key=query["item"])) if "item" in query else Q(),
            **{lookup: query[name] for name, lookup in FILTERS.items() if name in query},
        )
        is_sealed = OF_JUDGES & Exists(project.items.filter(sealed(project), pk=OuterRef("item")))
        found = page(self, wanted.exclude(is_sealed).values_list("pk", "item", "item__key", named=True))
        keys, which = {x.item: x.item__key for x in found["results"]}, Q(pk__in=[x.pk for x in found["results"]])
        cells = view_labels(project=project, items=list(keys), viewer=self.user, with_judges=True, which=which)
        labels = sorted((label for cell in cells.values() for label in cell), key=lambda label: label.pk)
        # A program can fetch people's labels apart from the judges', and compare the two.
        judged = {label.version for label in labels if label.rater.kind == Rater.Kind.JUDGE}
        note_comparison(x for x in judged if own.filter(~OF_JUDGES, counts=True, version__pool=x.pool).exists())
        criteria = dict(project.criteria.values_list("pk", "key"))
        found["results"] = [_shown(x, keys[x.item_id], criteria[x.version.criterion_id]) for x in labels]
        judges = project.raters.filter(kind=Rater.Kind.JUDGE)
        held_back = of_items(wanted.filter(rater__in=judges), project.items.filter(sealed(project)))
        return found | {"held_back": None if query["cursor"] else held_back.count()}

    @operation("add_labels", LEADS, takes=NewLabels, gives=Notes)
    def post(self, body: dict[str, Any]) -> Any:
        """Add labels that were given elsewhere.

        All of them are stored, or none. Sending them again changes nothing. People with an account label through
        `answers/`.
        """
        return import_rows(self, body, "labels")


class Unsealing(Endpoint):
    @operation("unseal", LEADS, gives=None, status=204)
    def post(self) -> None:
        """Unseal the test items.

        From then on, judges' labels on them are shown beside people's. This is logged, and cannot be undone.
        """
        unseal(project=self.project, actor=self.user)


def _shown(x: Annotation, item: str, criterion: str) -> dict[str, Any]:
    label = "" if x.level is None else x.version.in_files(x.level)
    said = (x.rationale, "") if x.state == Annotation.State.NOTE else (label, x.rationale)
    who = {"item": item, "criterion": criterion, "rater": x.rater.name, "kind": x.rater.kind}
    return (
        vars(x)
        | who
        | {"label": said[0], "rationale": said[1], "rubric_version": x.version.since, "given_at": x.created_at}
    )
