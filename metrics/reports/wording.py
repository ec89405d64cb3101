"""What the report comes to, in sentences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse
from django.utils.http import urlencode
from django.utils.text import get_text_list

from annotation.errors import counted
from annotation.models import Project
from judges.versions.queries import latest_versions
from metrics.reports.build import CriterionReport, JudgeReport
from metrics.reports.figures import CONCLUSIONS, as_words
from metrics.stats.alt_test import MIN_ITEMS

DEPENDABLE_ALPHA = 0.667  # Krippendorff's floor for tentative conclusions


@dataclass(frozen=True)
class Advice:
    lead: str
    detail: str
    link_text: str
    url: str
    for_leads: bool = False


def headline(report: list[CriterionReport]) -> str:
    conclusions = [{judge.verdict.conclusion for judge in criterion.judges} for criterion in report]
    proven = sum("can_stand_in" in found for found in conclusions)
    if not any(criterion.people.items for criterion in report):
        if any(criterion.version.since > 1 for criterion in report):
            return "No verdict yet: none of your people’s labels count under the current rubric"
        return "No verdict yet: your people have labelled nothing"
    if not any(conclusions):
        return "No verdict yet: no judge has labelled anything"
    if proven:
        where = report[0].version.name if len(report) == 1 else f"{proven} of {len(report)} criteria"
        return f"A judge can stand in for your people on {where}"
    if set().union(*conclusions) == {"not_enough_evidence"}:
        return "Not enough evidence yet to say whether a judge can stand in"
    return "No judge is proven to stand in for your people"


def _lacks_evidence(judge: JudgeReport) -> bool:
    return judge.verdict.conclusion == "not_enough_evidence" and not judge.held


def _falls_short(judge: JudgeReport) -> bool:
    """It was tested, and did not pass. Tuning may then cost less than the labels that could prove it."""
    return judge.verdict.outcome is not None and judge.verdict.conclusion in ("not_proven", "not_enough_evidence")


def next_steps(project: Project, report: list[CriterionReport]) -> Iterator[Advice]:
    def url(name: str, *args: int) -> str:
        return reverse(name, args=[project.slug, *args])

    unproven = [c for c in report if not any(judge.verdict.conclusion == "can_stand_in" for judge in c.judges)]
    thin = [
        criterion.version.name
        for criterion in unproven
        if criterion.people.alpha.n < MIN_ITEMS or any(map(_lacks_evidence, criterion.judges))
    ]
    if thin:
        need = f"A verdict needs two people, better three, who each share {MIN_ITEMS} items with another and the judge."
        short = [(c, judge) for c in unproven for judge in c.judges if _lacks_evidence(judge)]
        plan = url("plan")
        if short:
            criterion, judge = min(short, key=lambda pair: pair[1].verdict.more_items or 0)
            need = f"For {judge.rater.name} on {criterion.version.name}: {judge.verdict.reason}"
            plan += f"?{urlencode({'criterion': criterion.version.key, 'judge': str(judge.rater.pk)})}"
        which = "" if len(thin) == len(report) else f" for {get_text_list(thin, 'and')}"
        yield Advice(f"Get more labels{which}.", need, "Plan the round", plan)
    if not any(criterion.judges for criterion in report):
        yield Advice("Run a judge.", "It is scored against these people.", "Go to the judges", url("judges"))
    weak = [c for c in report if c.people.alpha.value is not None and c.people.alpha.value < DEPENDABLE_ALPHA]
    for criterion in sorted(weak, key=lambda c: c.people.alpha.value or 0)[:2]:
        split = " and ".join(f"“{level.title}”" for level in criterion.people.commonest_split)
        queue = f"{url('disagreements')}?{urlencode({'criterion': criterion.version.key})}"
        yield Advice(
            f"Sharpen {criterion.version.name}.",
            f"Your people mostly split between {split}.",
            "Review those items",
            queue,
        )
    best_at = defaultdict(list)
    for criterion in report:
        version = criterion.version
        best = next((judge for judge in criterion.judges if judge.verdict.conclusion == "can_stand_in"), None)
        hollow = next((judge for judge in criterion.judges if judge.verdict.constant_level is not None), None)
        if best:
            best_at[best.rater].append(version)
        elif hollow:
            always = version.levels[hollow.verdict.constant_level or 0].title
            detail, link = f"Always saying “{always}” would pass too.", url("verdict", version.pk, hollow.rater.pk)
            yield Advice(f"Do not rely on the {version.name} pass.", detail, "See the evidence", link)
    for rater, versions in best_at.items():
        lead = f"Use {rater.name} for {get_text_list([version.name for version in versions], 'and')}."
        link = url("verdict", versions[0].pk, rater.pk)
        detail = "It ranks first of those that can stand in."
        if any(criterion.version in versions for criterion in weak):
            detail += " Where your people agree poorly, that is a low bar."
        yield Advice(lead, detail, "See the evidence", link)
    yield from _on_tuning(project, unproven)
    for rater, versions in list(best_at.items())[:1]:
        link = f"{url('scores')}?{urlencode({'criterion': versions[0].key, 'judge': str(rater.pk)})}"
        yield Advice(
            "See how all the items do.", "Your people’s labels correct the judge’s errors.", "See the scores", link
        )
    if not thin and any({judge.verdict.conclusion for judge in c.judges} == {"not_proven"} for c in report):
        detail = "Adjudicate first: once you have seen a judge's label, your ruling on that item cannot measure it."
        yield Advice(
            "See where the judges go wrong.", detail, "Compare with people", f"{url('disagreements')}?judges=1"
        )


def _on_tuning(project: Project, unproven: list[CriterionReport]) -> Iterator[Advice]:
    """For the first criterion that has a judge which could be tuned, or is waiting for its test."""
    llms = {judge.rater_id: judge for judge in latest_versions(project).values() if judge.kind == "llm"}
    for criterion in unproven:
        name, judges = criterion.version.name, criterion.judges
        if held := next((judge.held for judge in judges if judge.held and judge.rater.pk in llms), None):
            link, detail = (
                reverse("judge-history", args=[project.slug, held.pk]),
                "It is tuned, and has no verdict yet.",
            )
            yield Advice(f"Test {held.name} on {name}.", detail, "See its versions", link)
            return
        if short := next((x.rater for x in judges if x.rater.pk in llms and _falls_short(x)), None):
            query = {"criterion": criterion.version.key}
            link = reverse("judge-tune", args=[project.slug, llms[short.pk].pk], query=query)
            detail = "It can learn from your people’s labels."
            yield Advice(f"Tune {short.name} on {name}.", detail, "Tune it", link, for_leads=True)
            return


def report_as_text(report: list[CriterionReport], *, epsilon: float) -> Iterator[str]:
    yield f"{headline(report)} (ε = {epsilon}). Intervals are 95%."
    for criterion in report:
        people = criterion.people
        yield f"\n{criterion.version.key}: {counted(len(people.names), 'human rater')}, {counted(people.items, 'item')}"
        if 0 < people.items < MIN_ITEMS:
            yield f"  A verdict needs at least {MIN_ITEMS} items, and every figure below is rough."
        yield f"  alpha          {as_words(people.alpha)}"
        yield f"  raw agreement  {as_words(people.raw_agreement)}"
        pairs, pair_count = people.pairs(3)
        for first, second, kappa in pairs:
            yield f"  kappa          {as_words(kappa.plain)}  {first} and {second}"
        if pair_count > 3:
            yield f"  ({counted(pair_count - 3, 'more pair')}: see --json)"
        for judge in criterion.judges:
            verdict, measures = judge.verdict, judge.classification
            yield f"\n  {judge.rater.name}: {CONCLUSIONS[verdict.conclusion][2]}. {verdict.reason}"
            yield f"    {judge.scored:,} scored, {judge.failed:,} failed"
            figures = {"advantage": verdict.advantage, "accuracy": measures.accuracy, "kappa": measures.kappa.plain}
            if rates := measures.passing:
                figures |= {"precision": rates.precision, "TPR": rates.tpr, "TNR": rates.tnr, "F1": rates.f1}
            yield from (f"    {name:<13}{as_words(estimate)}" for name, estimate in figures.items())
