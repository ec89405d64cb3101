from django.urls import get_resolver


def route_names(resolver=None):
    """But for the API's, which `tests/api` goes through by its schema."""
    patterns = [p for p in (resolver or get_resolver()).url_patterns if not getattr(p, "namespace", None)]
    return {name for p in patterns for name in (route_names(p) if hasattr(p, "url_patterns") else [p.name])}
