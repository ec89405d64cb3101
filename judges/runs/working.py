"""A slice of a run, on a worker: threads make the calls, and this thread stores what they bring back."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing

from django.db import DatabaseError, transaction
from django.db.models import F

from annotation.errors import Refusal
from annotation.jobs.queue import Lease, LeaseLost, stopping
from annotation.models import Annotation
from judges.llm.client import Client, Interrupted
from judges.llm.judging import Attempt, Judge, Judgement
from judges.models import Call, Run
from judges.runs.actions import end_run
from judges.runs.planning import Wanted, still_wanted

STORE_EVERY_SECONDS = 0.25
log = logging.getLogger(__name__)


def work_on_run(judge_id: int, lease: Lease) -> bool:
    run = Run.objects.filter(judge=judge_id, state=Run.State.RUNNING).select_related("judge__project").first()
    if run is None:
        return True
    try:
        Slice(run, lease).work()
    except Refusal as refusal:
        end_run(run, why=str(refusal))
    except (LeaseLost, DatabaseError):
        raise  # The lease lapses, and the slice is done again.
    except Exception:
        log.exception("Run %s broke", run.pk)
        end_run(run, why="Anchorline met an error of its own. The worker's log has the details.")
    return not Run.objects.filter(judge=judge_id, state=Run.State.RUNNING).exists()


class Slice:
    def __init__(self, run: Run, lease: Lease) -> None:
        self.run, self.lease, self.halt = run, lease, threading.Event()
        client = Client(run.judge, without=run.rejected_parameters, halt=self.halt)
        self.judge = Judge(client, run.judge.project.guidelines, run.judge.fields)
        self.pending: dict[Future[Judgement | None], Wanted] = {}
        self.fault: Exception | None = None

    def work(self) -> None:
        concurrency, wanted = self.run.judge.spec.concurrency, still_wanted(self.run)
        upcoming, backlog = next(wanted, None), 2 * concurrency
        with closing(self.judge.client), ThreadPoolExecutor(concurrency) as pool:
            try:
                while self.pending or (upcoming and self._goes_on()):
                    while upcoming and len(self.pending) < backlog and self._goes_on():
                        self.pending[pool.submit(self._label, upcoming)] = upcoming
                        upcoming = next(wanted, None)
                    done, _ = wait(self.pending, timeout=STORE_EVERY_SECONDS)
                    # Enough is queued to keep every thread busy while results are stored.
                    backlog = 2 * (concurrency + len(done))
                    self._store([(self.pending.pop(future), future.result()) for future in done])
                if self.fault:
                    raise self.fault
                if not self.halt.is_set():
                    self._finish(upcoming)
            finally:
                self.halt.set()

    def _goes_on(self) -> bool:
        return not self.halt.is_set() and not self.lease.slice_is_over

    def _label(self, wanted: Wanted) -> Judgement | None:
        try:
            return None if self.halt.is_set() or stopping.is_set() else self.judge.label(wanted.criterion, wanted.item)
        except Interrupted:
            return None
        except Exception as fault:  # Raised again once the other calls, which are paid for, have been stored.
            self.fault = self.fault or fault
            self.halt.set()
            return None

    def _finish(self, upcoming: Wanted | None) -> None:
        if upcoming:
            Run.objects.filter(pk=self.run.pk).update(reached=upcoming.item.pk)
        else:
            end_run(self.run)

    @transaction.atomic
    def _store(self, results: list[tuple[Wanted, Judgement | None]]) -> None:
        self.lease.renew()
        judged = [(self._annotation(wanted, judgement), judgement) for wanted, judgement in results if judgement]
        for wanted, judgement in results:
            if judgement and wanted.replaces:
                Annotation.objects.filter(pk=wanted.replaces).update(counts=False, replaced=True)
        Annotation.objects.bulk_create(label for label, _ in judged)
        Call.objects.bulk_create(self._call(label, x) for label, judgement in judged for x in judgement.attempts)
        failed = sum(label.level is None for label, _ in judged)
        run = Run.objects.filter(pk=self.run.pk)
        run.update(
            scored=F("scored") + len(judged) - failed,
            failed=F("failed") + failed,
            rejected_parameters=sorted(self.judge.client.without),
        )
        if stopping.is_set() or not run.filter(state=Run.State.RUNNING).exists():
            self.halt.set()

    def _annotation(self, wanted: Wanted, judgement: Judgement) -> Annotation:
        return Annotation(
            item_id=wanted.item.pk,
            version_id=wanted.criterion.pk,
            rater_id=self.run.judge.rater_id,
            batch_id=self.run.batch_id,
            replicate=wanted.replicate,
            state=Annotation.State.FAILED if judgement.level is None else Annotation.State.SCORED,
            level=judgement.level,
            rationale=judgement.rationale,
        )

    def _call(self, label: Annotation, attempt: Attempt) -> Call:
        exchange, completion = attempt.exchange, attempt.exchange.completion
        return Call(
            run_id=self.run.pk,
            annotation_id=label.pk,
            outcome=attempt.outcome,
            request=exchange.request,
            reply=exchange.reply,
            confidence=attempt.score.confidence if attempt.score else None,
            input_tokens=completion.input_tokens if completion else 0,
            output_tokens=completion.output_tokens if completion else 0,
            milliseconds=exchange.milliseconds,
        )
