"""The page behind a one-time link. Opening it spends nothing, since mail and chat programs open links too."""

from django import forms
from django.conf import settings
from django.contrib.auth import password_validation
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Link, User
from annotation.people.actions import SPENT, find_link, use_link
from annotation.people.sso import newcomer
from annotation.web import Form, refusals_on, sign_in

Purpose = Link.Purpose


class PasswordForm(Form):
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        validators=[password_validation.validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class NameForm(Form):
    username = forms.CharField(
        max_length=150,
        help_text="Letters, digits and @ . + - _, with no spaces.",
        widget=forms.TextInput({"autocomplete": "username", "autofocus": True, "autocapitalize": "none"}),
    )


class AccountForm(PasswordForm, NameForm):
    email = forms.EmailField(
        label="E-mail address", required=False, max_length=254, help_text="Optional, for if you forget your password."
    )


@login_not_required
def follow(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret)
    if link is None:
        return render(request, "people/link.html", {"spent": SPENT}, status=410)
    joining = request.user if link.purpose == Purpose.INVITATION and isinstance(request.user, User) else None
    user = link.user or joining
    takes_identity = bool(settings.OIDC_ISSUER) and (user is None or link.purpose == Purpose.PASSWORD)
    arrived = newcomer(request) if takes_identity else None
    if arrived:
        form = (Form if user else NameForm).of(request, initial={"username": arrived.username})
    else:
        form = (PasswordForm if link.purpose == Purpose.PASSWORD else Form if user else AccountForm).of(request)
    if not settings.EMAIL_HOST:
        form.fields.pop("email", None)
    if form.is_valid():
        with refusals_on(form):
            account = use_link(link=link, user=user, identity=arrived.identity if arrived else "", **form.cleaned_data)
            request.session.pop("newcomer", None)
            sign_in(request, account)
            return redirect("overview", link.project.slug) if link.project else redirect("home")
    context = {"link": link, "form": form, "account": user, "newcomer": arrived, "sso": takes_identity and not arrived}
    return render(request, "people/link.html", context)
