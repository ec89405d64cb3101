"""The job that tunes a judge. Taken up again, it keeps its finished criteria, replays its calls, and goes on."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from annotation.errors import Refusal, counted
from annotation.models import CriterionVersion, Item
from judges.calls.client import Client
from judges.calls.ledger import Interrupted, Spent
from judges.llm.judging import llm_judge
from judges.llm.prompt import Prompter
from judges.models import JudgeVersion, Run
from judges.runs.actions import wake
from judges.runs.labelling import validate
from judges.runs.session import Session
from judges.sealing import Labelled, labelled, validation_items
from judges.tuning import memalign
from judges.tuning.few_shot import choose_examples
from judges.tuning.needs import METHODS, MOST_FOR_TRAINING, Origin
from judges.tuning.optimisers import NoProposals, optimise
from judges.tuning.search import Search
from judges.versions.actions import add_version
from judges.versions.queries import criteria_of, llm_of
from judges.versions.resolving import draft
from judges.versions.schema import Lesson, LlmSpec

log = logging.getLogger(__name__)
WRITER_TOKENS = 4096
BROKE_OFF = "The optimiser broke off, most likely on replies that it could not read."


def tune(session: Session, judge: JudgeVersion) -> str:
    """Each criterion gets an even share of the cap, and whatever those before it left."""
    run, ledger, (spec, _) = session.run, session.ledger, llm_of(judge)
    criteria = [version for version in criteria_of(judge) if version.key in run.settings["criteria"]]
    done: dict[str, list] = run.settings.setdefault("done", {})
    for place, criterion in enumerate(criteria, 1):
        if criterion.key not in done:
            ledger.max_calls = (run.max_calls or 0) * place // len(criteria)
            lesson, note = Teacher(session, judge, criterion).teach()
            done[criterion.key] = [lesson.model_dump(), f"{criterion.name}: {note}"]
            session.row.update(settings=run.settings)
        spec = spec.taught(Lesson(**done[criterion.key][0]))
    if not (made := JudgeVersion.objects.filter(made_by=run).first()):
        _make_version(session, judge, spec)
        raise Interrupted
    notes = [f"Made version {made.number}.", *(done[criterion.key][1] for criterion in criteria)]
    try:
        validate(session, made, criteria)
    except Spent as spent:
        notes.append(f"{spent} The comparison on the validation items is not complete.")
    return " ".join(notes)


@transaction.atomic
def _make_version(session: Session, parent: JudgeVersion, spec: LlmSpec) -> None:
    run = session.run
    session.lease.renew()
    if session.row.filter(state=Run.State.RUNNING).exists():
        made = draft(parent.project, spec)
        made.parent, made.origin, made.made_by = parent, run.settings["method"], run
        add_version(made, run.started_by)
        wake(run, for_caller=run.settings["for_caller"])


@dataclass
class Teacher:
    session: Session
    judge: JudgeVersion
    criterion: CriterionVersion

    def teach(self) -> tuple[Lesson, str]:
        """The criterion's new lesson, and a sentence on how it came about."""
        method, lesson = self.session.run.settings["method"], llm_of(self.judge)[0].lesson(self.criterion.key)
        train = labelled(self.judge.project, self.criterion, Item.Split.TRAIN, most=MOST_FOR_TRAINING)
        if method == Origin.FEW_SHOT:
            examples = [each.as_example(self.criterion) for each in choose_examples(train)]
            return lesson.model_copy(update={"examples": examples}), f"{counted(len(examples), 'example')}."
        return self._distil(lesson, train) if method == Origin.MEMALIGN else self._search(lesson, train)

    def _writer(self) -> Client:
        spec, connection = llm_of(self.judge)
        model, tokens = self.session.run.settings["writer"], max(spec.max_tokens, WRITER_TOKENS)
        return self.session.client(connection, model, max_tokens=tokens, timeout=spec.timeout)

    def _distil(self, lesson: Lesson, train: list[Labelled]) -> tuple[Lesson, str]:
        """Examples that the judge remembers already are not read again, so a removed guideline stays removed."""
        train = sorted(train, key=lambda each: not each.feedback)[: memalign.MOST_REMEMBERED]
        prompter = Prompter.of(self.judge.project, llm_of(self.judge)[0], self.criterion, self.judge.fields)
        writer, guidelines, known = self._writer(), list(lesson.guidelines), {x.item for x in lesson.memory}
        new, note = [each for each in train if each.item.key not in known], ""
        unread = 0
        try:
            for batch in memalign.batches(prompter, new) if new else ():
                [found] = self.session.map(
                    lambda x: memalign.distil(writer, prompter, x, guidelines), [batch], at_once=1
                )
                guidelines.extend(found or [])
                unread += found is None
        except Spent:
            note = " The limit came before all the examples were read."
        note += f" No guideline could be read from {unread} of the model's replies." * bool(unread)
        memory = [each.as_example(self.criterion) for each in train]
        changes = {"guidelines": guidelines, "memory": memory, "embeddings": self.session.run.settings["embeddings"]}
        made = f"{counted(len(guidelines), 'guideline')}, and {counted(len(memory), 'example')} in memory."
        return lesson.model_copy(update=changes), made + note

    def _search(self, lesson: Lesson, train: list[Labelled]) -> tuple[Lesson, str]:
        session, spec, writer = self.session, llm_of(self.judge)[0], self._writer()
        validation = validation_items(self.judge.project, self.criterion)
        session.recall([each.item for each in train + validation], [self.judge.name])
        search, at_limit, broke_off = None, True, False

        def work(search: Search) -> bool:
            """Whether it broke off."""
            try:
                optimise(METHODS[session.run.settings["method"]], search, writer, at_once=spec.concurrency)
            except (Exception, NoProposals) as error:
                log.warning("The optimiser of run %s broke off with %s", session.run.pk, type(error).__name__)
                return True
            finally:
                search.over = True
                session.ledger.wait_until_idle()
            return False

        with suppress(Spent):
            search = Search(llm_judge(session, self.judge, self.criterion, self.judge.fields), train, validation)
            session.map(
                lambda text: search.score(search.parent, text), list(search.validation), at_once=spec.concurrency
            )
            [broke_off], at_limit = session.map(work, [search], at_once=1), False
        tried = len(search.finished().keys() - {search.parent}) if search else 0
        note = " It stopped at the limit." * at_limit + f" {BROKE_OFF}" * broke_off
        if not tried and broke_off:
            session.row.update(settings=session.run.settings | {"broke_off": True})
            raise Refusal(f"{BROKE_OFF} See its calls, and try a stronger model to write the instructions.")
        if search is None or (not tried and at_limit):
            return lesson, "the limit came before any candidate was scored, so the prompt stays. Try a higher one."
        if (best := search.best()) == search.parent:
            return lesson, f"none of {counted(tried, 'candidate')} beat the present prompt, so it stays.{note}"
        changes = {"instructions": best.instructions, "examples": list(best.examples) or lesson.examples}
        return lesson.model_copy(update=changes), f"the best of {counted(tried, 'candidate')}.{note}"
