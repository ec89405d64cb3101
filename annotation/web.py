"""Small things that many views share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, cast
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest

from annotation.errors import Refusal
from annotation.files.source import Source, read_source


class Form(forms.Form):
    @classmethod
    def of(cls, request: HttpRequest, **kwargs: Any) -> Any:
        """The form as it was posted, or an empty one."""
        return cls(request.POST, request.FILES, **kwargs) if request.method == "POST" else cls(**kwargs)


def set_choices(form: forms.BaseForm, name: str, choices: Iterable[Any], *, blank: str = "") -> None:
    field = cast(forms.ChoiceField, form.fields[name])
    field.choices = [("", blank), *choices] if blank else list(choices)


def set_objects(form: forms.BaseForm, name: str, objects: QuerySet[Any]) -> None:
    cast(forms.ModelChoiceField, form.fields[name]).queryset = objects


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal above the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """Show a refusal on the next page."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


def uploaded(file: UploadedFile | None, *, limit_mb: int) -> Source | None:
    return read_source(file.name or "The upload", file, limit_mb=limit_mb) if file else None


def whole_number(text: str | None) -> int:
    """A number from a URL or a hidden input, or 0."""
    return int(text) if text and text.isdecimal() and len(text) < 18 else 0


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1", "0.0.0.0")


def full_url(request: HttpRequest, path: str) -> str:
    """An address to hand to someone else, who cannot use the 127.0.0.1 that the server's owner may be browsing."""
    on_the_server = is_loopback(f"//{request.get_host()}")
    base: str = settings.PUBLIC_URL or (settings.NETWORK_URL if on_the_server else "")
    return base + path if base else request.build_absolute_uri(path)


def sign_in(request: HttpRequest, user: Any) -> None:
    """For someone who has shown who they are by other means than their password."""
    login(request, user, "annotation.people.sessions.Accounts")


def is_sent_again(request: HttpRequest) -> bool:
    """Whether this is a reload of a form that has `_once.html`. Its answer holds secrets, so it cannot redirect."""
    if not (mark := request.POST.get("once")):
        return False
    mark, seen = sha256(mark.encode()).hexdigest()[:16], request.session.get("sent", [])
    if mark not in seen:
        request.session["sent"] = [*seen[-19:], mark]
    return mark in seen
