"""The page behind a one-time link. Opening it spends nothing, since mail and chat programs open links too."""

from django import forms
from django.contrib.auth import login, password_validation
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Link, User
from annotation.people.actions import SPENT, find_link, use_link
from annotation.web import Form, refusals_on

Purpose = Link.Purpose


class PasswordForm(Form):
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        validators=[password_validation.validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class AccountForm(PasswordForm):
    field_order = ["username"]
    username = forms.CharField(
        max_length=150,
        help_text="Letters, digits and @ . + - _, with no spaces.",
        widget=forms.TextInput({"autocomplete": "username", "autofocus": True, "autocapitalize": "none"}),
    )


@login_not_required
def follow(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret)
    if link is None:
        return render(request, "people/link.html", {"spent": SPENT}, status=410)
    joining = request.user if link.purpose == Purpose.INVITATION and isinstance(request.user, User) else None
    user = link.user or joining
    form = (PasswordForm if link.purpose == Purpose.PASSWORD else Form if user else AccountForm).of(request)
    if form.is_valid():
        with refusals_on(form):
            login(request, use_link(link=link, user=user, **form.cleaned_data))
            return redirect("overview", link.project.slug) if link.project else redirect("home")
    return render(request, "people/link.html", {"link": link, "form": form, "account": user})
