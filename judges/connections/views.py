from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.projects.access import SignedIn, admin_page, projects_of
from annotation.text import storable
from annotation.web import Form, refusals_on
from judges.connections.actions import save_connection
from judges.connections.prices import as_lines
from judges.models import Connection


class ConnectionForm(Form):
    name = forms.CharField(max_length=60, help_text="What leads will pick it by, such as local or openai.")
    provider = forms.ChoiceField(choices=Connection.Provider.choices)
    base_url = forms.CharField(
        label="Base URL",
        help_text="Such as https://api.openai.com/v1, http://127.0.0.1:11434/v1 or https://api.anthropic.com. "
        "Items will be sent there.",
    )
    key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        help_text="Stored encrypted, and never shown again. A local server may need none.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    prices = forms.CharField(
        required=False,
        help_text="A line for each model: its name, then dollars for a million tokens in and for a million out. "
        "The name * stands for any other model. Estimates of cost and budgets need this.",
        widget=forms.Textarea({"rows": 2, "class": "code", "placeholder": "some-model 2.50 10"}),
    )
    concurrency = forms.IntegerField(label="Calls at once", required=False, min_value=1, max_value=10_000)
    requests_per_minute = forms.IntegerField(label="Calls a minute", required=False, min_value=1, max_value=10**9)
    tokens_per_minute = forms.IntegerField(label="Tokens a minute", required=False, min_value=1, max_value=10**9)


@admin_page
def connections(request: SignedIn, pk: int | None = None) -> HttpResponse:
    existing = None if pk is None else get_object_or_404(Connection, pk=pk)
    form = ConnectionForm.of(
        request, initial=vars(existing) | {"prices": as_lines(existing.prices)} if existing else None
    )
    if form.is_valid():
        with refusals_on(form):
            saved = save_connection(existing=existing, actor=request.user, **form.cleaned_data)
            keyless = "" if saved.encrypted_key or saved.key_variable else " It has no key."
            messages.success(request, f"Saved the connection {saved}.{keyless}")
            project = projects_of(request.user).filter(slug=storable(request.GET.get("project", ""))).first()
            return redirect("judge-add", project.slug) if project else redirect("connections")
    context = {"form": form, "existing": existing, "connections": Connection.objects.order_by("name")}
    return render(request, "judges/connections.html", context)
