"""A site administrator's page of all accounts."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from annotation.errors import Refusal
from annotation.models import Link, Role, User
from annotation.people.actions import drop_other_ways_in, password_link, set_role
from annotation.projects.access import SignedIn, admin_page
from annotation.projects.writing import log
from annotation.web import full_url, is_sent_again, refusals_as_messages, whole_number


@transaction.atomic
def set_open(*, user: User, is_open: bool, actor: User | None) -> None:
    """A closed account cannot sign in, and leaves its projects. Its labels and its lines in the logs stay."""
    if not is_open:
        set_admin(user=user, is_admin=False, actor=actor)
        Link.objects.filter(user=user).delete()
        drop_other_ways_in(user=user, actor=actor)
        for membership in user.memberships.select_related("project").order_by("project"):
            set_role(project=membership.project, user=user, role=None, actor=actor)
        user.set_unusable_password()  # This also ends its sessions for good, should it be opened again.
    user.is_active = is_open
    user.save(update_fields=["is_active", "password"])
    log(None, actor, "account", f"{'Reopened' if is_open else 'Closed'} the account {user}.")


@transaction.atomic
def set_admin(*, user: User, is_admin: bool, actor: User | None) -> None:
    if user == actor:
        raise Refusal("Ask another administrator to change your own account.")
    if User.objects.filter(pk=user.pk, is_active=True).exclude(is_superuser=is_admin).update(is_superuser=is_admin):
        if not is_admin:
            Link.objects.all().delete()  # They may have kept one, to any project or account.
        log(None, actor, "account", f"{user} is {'now' if is_admin else 'no longer'} an administrator.")


@admin_page
def accounts(request: SignedIn) -> HttpResponse:
    link, user = "", None
    if request.method == "POST":
        user, do = get_object_or_404(User, pk=whole_number(request.POST.get("user"))), request.POST.get("do")
        with refusals_as_messages(request):
            if do == "link" and is_sent_again(request):
                messages.info(request, f"No new link was made for {user}. The one from before is shown only once.")
            elif do == "link":
                link = full_url(request, password_link(user, actor=request.user))
            elif do in ("close", "reopen"):
                set_open(user=user, is_open=do == "reopen", actor=request.user)
                reopened = f"Reopened {user}, with no roles. Send them a password link, and invite them again."
                messages.success(request, f"Closed {user}. Their labels stay." if do == "close" else reopened)
            elif do in ("promote", "demote"):
                set_admin(user=user, is_admin=do == "promote", actor=request.user)
        if not link:
            return redirect(request.get_full_path())
    everyone = User.objects.annotate(projects=Count("memberships")).order_by("-is_active", "username")
    page = Paginator(everyone, 100).get_page(request.GET.get("page"))
    closing = User.objects.filter(pk=whole_number(request.GET.get("close")), is_active=True).first()
    context = {"page": page, "link": link, "link_for": user, "closing": closing}
    return render(request, "site/accounts.html", context | (_lost_by_closing(closing) if closing else {}))


def _lost_by_closing(user: User) -> dict[str, object]:
    roles = user.memberships.select_related("project").order_by("project")
    links = Link.objects.filter(expires_at__gt=timezone.now()).exclude(user=user)
    led = roles.filter(role=Role.LEAD).values("project")
    return {"roles": roles, "unused": (links if user.is_superuser else links.filter(project__in=led)).count()}
