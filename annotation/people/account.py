"""Signing in, and one's own account."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.people import actions
from annotation.people.sso import newcomer
from annotation.projects.access import SignedIn
from annotation.web import Form, refusals_as_messages, refusals_on


class SignIn(LoginView):
    template_name = "people/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(sso=settings.OIDC_ISSUER, **kwargs)


class AddressForm(Form):
    email = forms.EmailField(
        label="E-mail address", required=False, max_length=254, help_text="Used only if you forget your password."
    )
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


def account(request: SignedIn) -> HttpResponse:
    user, posted, arrived = request.user, request.POST, newcomer(request)
    form = PasswordChangeForm(user, posted if "old_password" in posted else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")  # Most people come here to sign out.
    address = AddressForm(posted if "email" in posted else None, initial={"email": user.email})
    if form.is_valid():
        actions.set_password(user=user, password=form.cleaned_data["new_password1"])
        update_session_auth_hash(request, user)
        messages.success(request, "Your password has been changed, and your other sign-ins have ended.")
        return redirect("account")
    if address.is_valid():
        with refusals_on(address):
            actions.set_address(user=user, **address.cleaned_data)
            messages.success(request, "Saved your address.")
            return redirect("account")
    if "connect" in posted and arrived:
        del request.session["newcomer"]
        with refusals_as_messages(request):
            actions.set_identity(user=user, identity=arrived.identity)
        return redirect("account")
    context = {"form": form, "address": settings.EMAIL_HOST and address, "sso": settings.OIDC_ISSUER}
    return render(request, "people/account.html", context | {"newcomer": arrived})
