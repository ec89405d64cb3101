"""The list of a person's own rounds and answers."""

from collections import defaultdict

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator

from annotation.items.queries import shown_fields
from annotation.labelling.queries import own_progress, own_seats
from annotation.labelling.sheet import Sheet
from annotation.models import Annotation, Assignment, Flag
from annotation.projects.access import LABELLERS, ProjectRequest, project_page
from annotation.rounds.checks import criteria_in
from annotation.rubrics.queries import criteria_at


@project_page(LABELLERS)
def own_work(request: ProjectRequest) -> HttpResponse:
    """Items go by their text, since an id can give away as much as metadata."""
    project, seats = request.project, {seat.pk: seat for seat in own_seats(request.project, request.user)}
    mine = Assignment.objects.filter(seat__in=seats).exclude(state=Assignment.State.HELD)
    page = Paginator(mine.select_related("item").order_by("-pk"), 25).get_page(request.GET.get("page"))
    items, fields = [assignment.item_id for assignment in page], shown_fields(project)
    flags = set(Flag.objects.filter(seat__in=seats, item__in=items).values_list("seat", "item"))
    labels: dict[tuple[int, int], dict[int, Annotation]] = defaultdict(dict)
    for label in Annotation.objects.filter(item__in=items, rater__user=request.user, replaced=False):
        labels[label.batch_id, label.item_id][label.version_id] = label
    rows = []
    for assignment in page:
        seat = seats[assignment.seat_id]
        criteria = criteria_in(seat.round, criteria_at(project, assignment.rubric), assignment.criterion_id)
        sheet, given = Sheet(criteria, swap=assignment.swapped), labels[seat.round.batch_id, assignment.item_id]
        parts = sheet.parts(assignment.item, fields)
        rows.append(
            {
                "assignment": assignment,
                "round": seat.round,
                "excerpt": " · ".join(Truncator(part.excerpt).chars(120) for part in parts[:1] + parts[1:][-1:]),
                "answers": [(x.name, sheet.in_words(x, given[x.pk].level)) for x in criteria if x.pk in given],
                "flagged": (seat.pk, assignment.item_id) in flags,
                "open": seat.may_change_answers,
            }
        )
    context = {"seats": [(seat, own_progress(seat)) for seat in seats.values()], "page": page, "rows": rows}
    return render(request, "labelling/own_work.html", context)
