from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.projects.access import SignedIn
from annotation.tokens.actions import create_token, revoke_token
from annotation.web import Form, refusals_as_messages, refusals_on


class TokenForm(Form):
    name = forms.CharField(
        label="What is it for?", max_length=60, widget=forms.TextInput({"placeholder": "My notebook"})
    )


def tokens(request: SignedIn) -> HttpResponse:
    user, form, secret = request.user, TokenForm.of(request), ""
    if "revoke" in request.POST:
        with refusals_as_messages(request):
            revoke_token(user=user, name=request.POST.get("revoke", ""), actor=user)
            messages.success(request, "Revoked. That token no longer works.")
        return redirect("tokens")
    if form.is_valid():
        with refusals_on(form):
            secret, form = create_token(user=user, name=form.cleaned_data["name"], actor=user), TokenForm()
    return render(request, "api/tokens.html", {"form": form, "secret": secret, "tokens": user.tokens.order_by("-pk")})
