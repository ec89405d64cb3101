"""Password links by e-mail. A worker sends them, so the page answers alike whether or not there is such an account."""

import logging
from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.mail import send_mail
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from annotation.jobs.queue import Lease, enqueue
from annotation.models import Event, Link, User
from annotation.people.actions import create_link
from annotation.projects.writing import log
from annotation.web import Form

LINK_LIFE = timedelta(hours=1)
AT_MOST_EVERY = timedelta(minutes=5)
LETTER = """\
Someone asked for a new password for your Anchorline account, {user}. Choose one here:

{url}

The link works once, for an hour. If it was not you who asked, there is nothing to do.
"""
WELCOME = """\
You have an Anchorline account, {user}. Choose its password here:

{url}

The link works once, for 7 days.
"""


class ResetForm(Form):
    who = forms.CharField(
        label="Username or e-mail address",
        max_length=254,
        widget=forms.TextInput({"autofocus": True, "autocapitalize": "none"}),
    )


@login_not_required
def reset_page(request: HttpRequest) -> HttpResponse:
    form = ResetForm.of(request)
    if asked := bool(settings.EMAIL_HOST) and form.is_valid():
        who = form.cleaned_data["who"]
        for user in User.objects.filter(Q(username__iexact=who) | Q(email__iexact=who)):
            enqueue(f"{__name__}.send_password_link", user.pk)
    return render(request, "people/reset.html", {"form": form, "asked": asked, "can_mail": settings.EMAIL_HOST})


def send_password_link(user_id: int, lease: Lease) -> bool:
    """An account with single sign-on alone gets none: it belongs to the provider, which may have shut it out."""
    user = User.objects.get(pk=user_id)
    lately = Event.objects.filter(project=None, kind="mail", actor=user, created_at__gt=timezone.now() - AT_MOST_EVERY)
    is_ours = user.has_usable_password() or not user.identity
    if user.is_active and user.email and is_ours and not lately.exists():
        url = settings.PUBLIC_URL + create_link(Link.Purpose.PASSWORD, user=user, life=LINK_LIFE)
        mail_link(user, url, LETTER, actor=user)
    return True


def mail_link(user: User, url: str, letter: str, *, actor: User | None) -> bool:
    """Whether the mail server took it."""
    try:
        send_mail("Your Anchorline password", letter.format(user=user, url=url), None, [user.email])
    except OSError as error:
        logging.getLogger(__name__).error("Could not send %s a password link: %s", user, error)
        log(None, actor, "mail", f"A password link for {user} could not be sent: {error}")
        return False
    log(None, actor, "mail", f"A password link was sent to the address of {user}.")
    return True
