"""A bias audit's calls. They are stored as readings, so none can count as a label."""

from dataclasses import replace

from annotation.models import CriterionVersion, Item
from annotation.rubrics.merit import merits
from judges.audit.cues import Variant, altered, text_in, variants
from judges.llm.judging import llm_judge
from judges.methods.scorers import threads_for
from judges.models import JudgeVersion
from judges.runs.readings import Readings, criterion_read, take_readings
from judges.runs.session import Session
from judges.sealing import taught_items


def variants_for(item: Item, criterion: CriterionVersion, field: str, authors: list[list[str]]) -> dict[str, Variant]:
    """Those that this item can have. A note about one of a pair names it by its start, since its letter changes."""
    text = text_in(item, field)
    subject = f"the answer that begins “{(text or '')[:60]}”" if criterion.compare else f"the {field}"
    usable = variants(subject, authors).items()
    if not criterion.compare and merits(criterion) is None:  # Nothing could say which way a cue moved a score.
        return {name: x for name, x in usable if not (x.rewrite or x.note)}
    return {name: x for name, x in usable if text or not (x.rewrite or (x.note and criterion.compare))}


def audit(session: Session, judge: JudgeVersion) -> str:
    settings, criterion = session.run.settings, criterion_read(session.run)
    usual = llm_judge(session, judge, criterion, judge.fields)
    asking = replace(usual, prompter=replace(usual.prompter, with_confidence=True))
    items = list(taught_items(judge.project, settings["items"]).values())
    session.recall(items)

    def read(item: Item) -> Readings:
        return {
            name: (asking if x.with_confidence else usual).score(
                item, x.sample, copy=x.rewrite and altered(item, settings["field"], x.rewrite), note=x.note
            )
            for name, x in variants_for(item, criterion, settings["field"], settings["authors"]).items()
        }

    take_readings(session, items, read, at_once=threads_for(judge))
    return ""
