"""How a worker shares its threads, and what the status page says of it."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.test import Client

from anchorline import worker
from annotation.files.uploads.actions import HANDLER as IMPORTS
from annotation.jobs import queue
from annotation.models import Job, User
from judges.runs import working
from judges.tuning.job import work_on_tuning
from tests.support.installation import eventually

LABELS, TUNINGS = (f"{x.__module__}.{x.__name__}" for x in (working.work_on_labels, work_on_tuning))


def test_a_crowd_of_long_jobs_of_other_kinds_keeps_no_judge_run_waiting(transactional_db, monkeypatch):
    release, started = threading.Event(), []

    def handler_named(name):
        return lambda subject, lease: started.append(name) or name == LABELS or release.wait(60)

    monkeypatch.setattr(queue, "import_string", handler_named)
    crowd = [queue.enqueue(name, n) for name in (IMPORTS, TUNINGS) for n in range(worker.THREADS)]
    run = queue.enqueue(LABELS, 1)
    with ThreadPoolExecutor(worker.THREADS) as pool:
        try:
            done = [pool.submit(worker.work.run, job.pk, job.handler) for job in [*crowd, run]]
            done[-1].result(timeout=20)
            eventually(lambda: len(started) == 5)
            assert Counter(started) == {IMPORTS: 2, TUNINGS: 2, LABELS: 1}
        finally:
            release.set()
    assert len(queue.take_due()) == len(crowd) - 4  # Those that were turned away are offered again.


def test_the_status_page_names_a_missing_worker_and_a_job_that_breaks_off(project):
    admin = Client()
    admin.force_login(User.objects.create(username="root", is_superuser=True))
    job = queue.enqueue("operator.truediv", 1, project=project)
    page = admin.get("/site/status/").text
    assert ("No worker is running" in page, "<dt>Jobs waiting</dt><dd><b>1<" in page) == (True, True)
    queue.record_heartbeat("one")
    with pytest.raises(TypeError):
        queue.work_on(job.pk)
    page = admin.get("/site/status/").text
    assert ("No worker is running" in page, "Broke off: TypeError" in page) == (False, True)
    assert Job.objects.get().leased_until > job.leased_until  # It is not tried again at once.
