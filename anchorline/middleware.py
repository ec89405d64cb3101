"""What holds for every page."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse

POLICY = "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'none'"

log = logging.getLogger("anchorline.requests")


def page_headers(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Let a page load nothing from elsewhere, run no inline script, and stay out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def request_log(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """It names the route and not the path, which can hold a link's secret or what someone searched for."""

    def middleware(request: HttpRequest) -> HttpResponse:
        started, response = time.monotonic(), get_response(request)
        match, status = request.resolver_match, response.status_code
        if log.isEnabledFor(logging.INFO) and match and match.url_name != "healthz":
            about = {
                "method": request.method,
                "route": match.url_name,
                "project": match.kwargs.get("project"),
                "user": request.user.get_username() if status < 500 else None,
                "status": status,
                "milliseconds": round(1000 * (time.monotonic() - started)),
            }
            log.info("%(method)s %(route)s %(status)s in %(milliseconds)s ms", about, extra=about)
        return response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        # htmx would follow a redirect and put the sign-in form in place of an answer that is not yet saved.
        if "HX-Request" in request.headers:
            return HttpResponse("Your sign-in has expired.", status=401)
        return super().handle_no_permission(request, view_func)
