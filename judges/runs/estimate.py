"""What a run is likely to take, before it starts."""

from dataclasses import dataclass
from statistics import mean

from django.db.models import Avg, QuerySet

from annotation.errors import counted
from annotation.items.queries import shown_fields
from annotation.kept import Shelf
from annotation.models import CriterionVersion, Item
from judges.calls.providers import likely_tokens
from judges.connections.prices import dollars
from judges.llm.memory import LOCAL, NEAREST
from judges.llm.prompt import Prompter, tagged
from judges.methods.judgement import text_of
from judges.models import Call, JudgeVersion
from judges.runs.planning import items_in, labels_to_get
from judges.versions.actions import is_outdated
from judges.versions.queries import criteria_of, stages_of
from judges.versions.schema import LlmSpec, SimilaritySpec

ITEMS_READ = 40
USUAL_REPLY = 80  # tokens, until the judge has given replies to go by


@dataclass(frozen=True)
class Usage:
    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    cost: float | None = 0  # None where a model has no price

    def __add__(self, other: "Usage") -> "Usage":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        tokens = self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        return Usage(self.calls + other.calls, *tokens, cost)

    def __mul__(self, times: float) -> "Usage":
        tokens = self.input_tokens * times, self.output_tokens * times
        return Usage(self.calls * times, *tokens, self.cost and self.cost * times)

    @property
    def count(self) -> str:
        return counted(round(self.calls), "call")

    @property
    def price(self) -> str:
        """In words, rounded as a guess should be."""
        tokens_in, tokens_out = (f"{float(f'{x:.2g}'):,.0f}" for x in (self.input_tokens, self.output_tokens))
        cost = ". The connection has no price for this model" if self.cost is None else f", or {dollars(self.cost)}"
        return f"About {tokens_in} tokens in and {tokens_out} out{cost}."


def estimate_run(judge: JudgeVersion, scope: str, *, retry_failed: bool = False) -> tuple[int, Usage]:
    """The labels to get, and what they take. For a cascade, that is if no stage settles anything."""
    project, shelf = judge.project, Shelf.of_rulings(judge.project_id).within(scope)
    items, as_of = items_in(project, scope), (is_outdated(judge), *(x.pk for x in criteria_of(judge)))
    labels = shelf.within(judge.pk, as_of=as_of).get(
        ("to get", retry_failed), lambda: labels_to_get(judge, items, retry_failed=retry_failed)
    )
    sample = (
        list(Item.objects.filter(pk__in=shelf.get("sample", lambda: _spread_over(items))))
        if any(labels.values())
        else []
    )
    return sum(labels.values()), sum((one_label(judge, x, sample) * n for x, n in labels.items() if n), Usage())


def _spread_over(items: QuerySet[Item]) -> list[int]:
    ids = list(items.order_by("pk").values_list("pk", flat=True))
    return ids[:: len(ids) // ITEMS_READ + 1]


def one_label(judge: JudgeVersion, criterion: CriterionVersion, sample: list[Item], *, examples: int = 0) -> Usage:
    """`examples` is how many more items the prompt is to hold."""
    spec, calls, reply, embeds = judge.spec, 1, 0.0, False
    if judge.connection is None or not sample:
        return sum((one_label(x, criterion, sample) * x.replications for x in stages_of(judge)), Usage())
    if isinstance(spec, SimilaritySpec):
        asked = mean(likely_tokens(f"{text_of(x, spec.field)}{text_of(x, spec.reference)}") for x in sample)
    else:
        assert isinstance(spec, LlmSpec)
        prompter = Prompter.of(judge.project, spec, criterion, shown_fields(judge.project))
        shown = 1 + examples + min(NEAREST, len((lesson := spec.lesson(criterion.key)).memory))
        asked = likely_tokens(prompter.system) + shown * mean(likely_tokens(tagged(prompter.parts(x))) for x in sample)
        earlier = Call.objects.filter(run__project=judge.project, run__judge__name=judge.name, output_tokens__gt=0)
        reply = earlier[:200].aggregate(mean=Avg("output_tokens"))["mean"] or min(USUAL_REPLY, spec.max_tokens)
        calls = 2 if criterion.compare else 1
        embeds = bool(lesson.memory) and lesson.embeddings not in ("", LOCAL)
    price = judge.connection.price_of(spec.model)
    return Usage(1, asked, reply, price.of(asked, reply) if price else None) * calls + Usage(calls=embeds)
