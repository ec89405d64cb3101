from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotation.models import Role
from annotation.people import actions
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.web import Form, full_url, is_loopback, is_sent_again, refusals_as_messages

SOUND_TEAM = 3


class InviteForm(Form):
    role = forms.ChoiceField(choices=Role.choices)
    count = forms.IntegerField(label="How many people", min_value=1, max_value=50)


@project_page(LEADS)
def team(request: ProjectRequest) -> HttpResponse:
    project, links = request.project, []
    wanted = SOUND_TEAM - project.memberships.filter(role=Role.ANNOTATOR).count()
    unused = project.links.filter(expires_at__gt=timezone.now())
    form = InviteForm.of(request, initial={"count": max(1, wanted - unused.count())})
    if form.is_valid():
        if is_sent_again(request):
            messages.info(request, "No more links were made. Those from before still work, and are shown only once.")
            return redirect("team", project.slug)
        links = [
            full_url(request, path) for path in actions.invite(project=project, actor=request.user, **form.cleaned_data)
        ]
    context = {
        "form": form,
        "links": links,
        "roles": Role.choices,
        "members": project.memberships.select_related("user").order_by("user__username"),
        "unused": unused.count(),
        "only_here": bool(links) and is_loopback(links[0]),
    }
    return render(request, "people/team.html", context)


@require_POST
@project_page(LEADS)
def member(request: ProjectRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(request.project.memberships, pk=pk).user
    role = None if "remove" in request.POST else request.POST.get("role", "")
    if role is None or role in Role.values:
        with refusals_as_messages(request):
            actions.set_role(project=request.project, user=user, role=role, actor=request.user)
            messages.success(request, f"{user} is now: {role}." if role else f"Removed {user}. Their labels stay.")
    return redirect("team", request.project.slug)


@require_POST
@project_page(LEADS)
def withdraw(request: ProjectRequest) -> HttpResponse:
    actions.withdraw_invitations(project=request.project, actor=request.user)
    return redirect("team", request.project.slug)
