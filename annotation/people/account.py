"""Signing in, and one's own account."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.errors import quoted
from annotation.models import User
from annotation.people import actions
from annotation.people.sso import newcomer
from annotation.projects.access import SignedIn
from annotation.text import storable
from annotation.web import Form, refusals_as_messages, refusals_on


class SignIn(LoginView):
    template_name = "people/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(sso=settings.OIDC_ISSUER, **kwargs)


def who_tried(username: str | None, address: str | None, agent: str, path: str, request: HttpRequest) -> str:
    """For the log of failed sign-ins. A name that is no account's may be a password, typed into the wrong box."""
    known = User.objects.filter(username__iexact=storable(username or "")).first()
    return f"{quoted(known) if known else 'an unknown name'} from {address}"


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
        with refusals_as_messages(request):
            actions.require_password(user, request.POST.get("password", ""))
            del request.session["newcomer"]
            actions.set_identity(user=user, identity=arrived.identity)
        return redirect("account")
    if "disconnect" in posted:
        with refusals_as_messages(request):
            actions.disconnect_identity(user=user, password=request.POST.get("password", ""))
            update_session_auth_hash(request, user)
            messages.success(request, "Disconnected, and your other sign-ins have ended.")
        return redirect("account")
    context = {"form": form, "address": settings.EMAIL_HOST and address, "sso": settings.OIDC_ISSUER}
    return render(request, "people/account.html", context | {"newcomer": arrived})
