"""A site administrator's page of all accounts."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from annotation.models import Link, Role, User
from annotation.people.actions import password_link, set_admin, set_open
from annotation.projects.access import SignedIn, admin_page
from annotation.web import full_url, is_sent_again, refusals_as_messages, whole_number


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
