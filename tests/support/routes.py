from django.urls import get_resolver


def route_names(resolver=None):
    patterns = (resolver or get_resolver()).url_patterns
    return {name for p in patterns for name in (route_names(p) if hasattr(p, "url_patterns") else [p.name])}
