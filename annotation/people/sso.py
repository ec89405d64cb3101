"""Single sign-on through OpenID Connect. The provider says who someone is; only an invitation lets them in."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.errors import Refusal, quoted
from annotation.models import User
from annotation.text import storable
from annotation.web import full_url, sign_in

NEWCOMER_SECONDS = 600
View = Callable[[HttpRequest], HttpResponse]


@dataclass(frozen=True)
class Newcomer:
    """Someone whom the provider has vouched for, and whose identity belongs to no account yet."""

    identity: str
    name: str
    until: float

    @property
    def username(self) -> str:
        return re.sub(r"[^\w.+-]+", "-", self.name.partition("@")[0])[:150]


def newcomer(request: HttpRequest) -> Newcomer | None:
    kept = request.session.get("newcomer")
    return Newcomer(**kept) if kept and kept["until"] > time.time() else None


def _with_provider(view: View) -> View:
    """Whatever goes wrong is said on the sign-in page."""

    @wraps(view)
    def checked(request: HttpRequest) -> HttpResponse:
        from authlib.common.errors import AuthlibBaseError
        from joserfc.errors import JoseError
        from requests import RequestException

        try:
            if not settings.OIDC_ISSUER:
                raise Refusal("Single sign-on is not set up here.")
            return view(request)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        except (AuthlibBaseError, JoseError, RequestException) as error:
            logging.getLogger(__name__).warning("Single sign-on failed: %r", error)
            why = "could not be reached" if isinstance(error, RequestException) else "did not confirm who you are"
            messages.error(request, f"The sign-in provider {why}. Try again.")
        return redirect("login")

    return login_not_required(checked)


@_with_provider
def start(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    request.session["after-sso"] = wanted if url_has_allowed_host_and_scheme(wanted, None) else reverse("home")
    response: HttpResponse = _provider().authorize_redirect(request, full_url(request, reverse("sso-return")))
    return response


@_with_provider
def finish(request: HttpRequest) -> HttpResponse:
    if not (claims := _provider().authorize_access_token(request).get("userinfo")):
        raise Refusal("The sign-in provider sent no ID token.")
    identity, after = storable(f"{claims['iss']} {claims['sub']}"), request.session.pop("after-sso", reverse("home"))
    name = storable(str(claims.get("preferred_username") or claims.get("email") or claims["sub"]))
    if user := User.objects.filter(identity=identity).first():
        if not user.is_active:
            raise Refusal(f"The account {user} has been closed.")
        sign_in(request, user)
    elif after.startswith("/accounts/link/") or (after == reverse("account") and request.user.is_authenticated):
        request.session["newcomer"] = asdict(Newcomer(identity, name, time.time() + NEWCOMER_SECONDS))
    else:
        raise Refusal(
            f"{quoted(name)} has no account here. Open your invitation link, or sign in with your password and "
            "connect the two on your account page."
        )
    return redirect(after)


def _provider() -> Any:
    return _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)


@cache
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid profile email", "code_challenge_method": "S256", "default_timeout": 10},
    )
