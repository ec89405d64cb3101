from typing import Any

from django.db import transaction
from rest_framework import serializers

from annotation import models
from annotation.errors import Refusal, quoted
from annotation.files.importing.answers import Vocabulary
from annotation.files.importing.mapping import Words
from annotation.labels.viewing import note_seen
from annotation.projects.access import LEADS, READERS
from annotation.projects.writing import lock
from annotation.rubrics.queries import scored_criteria
from annotation.rulings.actions import Overtaken, last_ruling, record_ruling, reopen_ruling
from metrics.api.base import Endpoint, operation
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Shape, flag, optional, text, whole

CAUSES = models.Ruling.Cause.values


class Ruling(Shape):
    id = whole(most=2**53)
    item = text()
    criterion = text()
    label: Any = text("Null for “no single answer”, and for a reopening.", allow_null=True)
    cause = serializers.ChoiceField(CAUSES, allow_null=True)
    reason = text()
    by = text()
    judge_in_view = serializers.BooleanField(help_text="Then no judge is measured against it.")
    gold = serializers.BooleanField()
    reopens = serializers.BooleanField()
    stands = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class RulingQuery(Paged):
    item = text(required=False)
    criterion = text(required=False)
    stands = serializers.BooleanField(required=False)
    gold = serializers.BooleanField(required=False)


class NewRuling(Shape):
    item = text()
    criterion = text()
    label: Any = text("Null for “no single answer”.", allow_null=True)
    cause = serializers.ChoiceField(CAUSES, required=False, help_text="Why people differed.")
    reason = optional(max_length=10_000)
    gold = flag("Make it a gold answer.")
    reopens = flag("With a null label: withdraw the ruling.")
    replaces = whole("The id of the last ruling on it, if there is one.", most=2**53, required=False)


class NewRulings(Shape):
    rulings = NewRuling(many=True, max_length=1000)  # type: ignore[call-arg]
    saw_judges = flag("You have seen judges' labels on these items elsewhere, as in a command's export.")


class Recorded(Shape):
    results = Ruling(many=True)


class Rulings(Endpoint):
    @operation("list_rulings", READERS, query=RulingQuery, gives=page_of(Ruling))
    def get(self) -> Any:
        """List rulings."""
        rulings = models.Ruling.objects.filter(item__project=self.project).defer("item__content")
        filters = {"item": "item__key", "criterion": "version__criterion__key", "stands": "stands", "gold": "gold"}
        found = page(self, rulings.select_related("item", "version__criterion", "author"), **filters)
        note_seen(self.user, [ruling.item_id for ruling in found["results"] if ruling.author != self.user])
        return found | {"results": map(_shown, found["results"])}

    @operation("add_rulings", LEADS, takes=NewRulings, gives=Recorded)
    @transaction.atomic
    def post(self, body: dict[str, Any]) -> Any:
        """Rule on items.

        All of the rulings are stored, or none. One counts as made with a judge in view if you have fetched or
        exported a judge's label on its item, or seen it on a page.
        """
        lock(self.project)
        vocabulary, made = Vocabulary(scored_criteria(self.project), Words()), []
        for number, given in enumerate(body["rulings"]):
            try:
                made.append(self._rule(vocabulary, body["saw_judges"], **given))
            except Overtaken as error:
                fix = f"To overrule that, send `replaces` with the id of that ruling, {error.last.pk}."
                raise Refusal(f"`rulings.{number}`: {error.what}. {fix}") from None
            except (Refusal, ValueError) as error:
                raise Refusal(f"`rulings.{number}`: {error}") from None
        return {"results": map(_shown, filter(None, made))}

    def _rule(
        self,
        words: Vocabulary,
        saw_judges: bool,
        item: str,
        criterion: str,
        label: str | None,
        reopens: bool,
        **more: Any,
    ) -> Any:
        found, version = self.project.items.filter(key=item).first(), words.criterion(criterion)
        if found is None or version is None:
            raise Refusal(f"the project has no item with the id {quoted(item)}.")
        note_seen(self.user, [found.pk] * saw_judges, of_judges=True)
        if not reopens:
            level = words.answer(version, label or "", "")[1]
            return record_ruling(item=found, version=version, level=level, actor=self.user, **more)
        if label:
            raise Refusal("a reopening has no label.")
        reopen_ruling(item=found, version=version, actor=self.user, replaces=more.get("replaces"))
        return last_ruling(found.pk, version)


def _shown(x: models.Ruling) -> dict[str, Any]:
    label = None if x.level is None else x.version.in_files(x.level)
    return vars(x) | {
        "item": x.item.key,
        "criterion": x.version.key,
        "label": label,
        "cause": x.cause or None,
        "by": x.by,
    }
