"""An address for every route of the URL table that answers GET. A new route is timed unasked, or stops the run."""

import json
import re
import subprocess
import sys
from inspect import getclosurevars

# For a route with a number in it: the rows whose first fills it in.
ROWS = {
    r"judges/": "judges.JudgeVersion",
    r"runs/": "judges.Run",
    r"calls/": "judges.Call",
    r"rounds/": "annotation.Round",
    r"items/": "annotation.Item",
    r"panels/": "metrics.Panel",
    r"approvals/": "metrics.Approval",
    r"imports?/": "annotation.Upload",
    r"connections/": "judges.Connection",
}
# Filters and choices that make a page do other work.
QUERIES = {
    "agreement/": ["by=round", "by=field:model"],
    "agreement/items/": ["first=reference&second={rater}&row=0&column=1"],
    "compare/": ["first={rater}&second={rater}"],  # The one judge that has scored every item stands on both sides.
    "scores/": ["by=model"],
    "disagreements/": ["judges=1", "round=1"],
    "judges/<pk>/audit/": ["criterion=c1"],
    "api/labels/": ["rater=a1&criterion=c1"],
}
LEFT_OUT = {
    "download": "Exports are in `benchmarks.files`.",
    "api/exports/<name>.<ending>": "So are these.",
    "link": "It needs a link that works once.",
    "reset": "It needs a mail server.",
    "sso": "It needs an identity provider.",
    "sso-return": "So does this.",
    "first-upload": "It is the page `upload`, before there is a project.",
    "trial": "It needs a trial of a draft, which is of 20 items at any size.",
}


def addresses(installation):
    """By the route's name in the table."""
    found = subprocess.run([sys.executable, "-m", __name__], env=installation.env, check=True, stdout=subprocess.PIPE)
    return json.loads(found.stdout)


def _routes(resolver, prefix=""):
    for each in resolver.url_patterns:
        route = prefix + str(each.pattern)
        yield from _routes(each, route) if hasattr(each, "url_patterns") else [(route, each)]


def _answers_get(view):
    view = getattr(view, "_view", view)  # of one that is imported on its first request
    if hasattr(view, "view_class"):
        return hasattr(view.view_class, "get") and "get" in view.view_class.http_method_names
    while not view.__code__.co_filename.endswith("decorators/http.py"):
        if not (view := getattr(view, "__wrapped__", None)):
            return True
    return "GET" in getclosurevars(view).nonlocals["request_method_list"]


def _addresses():
    from django.apps import apps
    from django.urls import get_resolver

    from annotation.models import Annotation, CriterionVersion, Round
    from judges.models import Call, JudgeVersion

    def first(rows):
        return rows.order_by("pk").values_list("pk", flat=True)[0]

    known = {"project": "p", "number": 1, "version": first(CriterionVersion.objects)}
    known["rater"] = JudgeVersion.objects.order_by("pk")[0].rater_id
    rows = {place: apps.get_model(name).objects for place, name in ROWS.items()}
    rows["calibration/"] = Round.objects.filter(purpose="calibration")
    rows["labels/"] = Annotation.objects.filter(pk__in=Call.labels.through.objects.values("annotation"))
    for route, pattern in _routes(get_resolver()):
        route = re.sub(r"<\w+:", "<", route)
        name = route.replace("p/<project>/", "").replace("v1/projects/<project>/", "") or pattern.name
        if route == "api/v1/" or {name, pattern.name} & LEFT_OUT.keys() or not _answers_get(pattern.callback):
            continue
        for place, each in rows.items():
            if found := re.search(rf"\b{place}(<pk>|<id>)", route):
                route = route.replace(found[1], str(first(each)))
        path = "/" + route.replace("<", "{").replace(">", "}").format(**known)
        if name != "agreement/items/":  # It has no meaning without its query.
            yield name, path
        yield from ((f"{name}?{query}", f"{path}?{query.format(**known)}") for query in QUERIES.get(name, []))


if __name__ == "__main__":
    from anchorline.database import open_database

    open_database()
    print(json.dumps(dict(_addresses())))
