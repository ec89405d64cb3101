from django.urls import get_resolver


def routes_under(resolver):
    for pattern in resolver.url_patterns:
        if not hasattr(pattern, "url_patterns"):
            yield pattern
        elif pattern.namespace != "api":
            yield from routes_under(pattern)


def route_names():
    """But for the API's, which `tests/api` goes through by its schema."""
    return {route.name for route in routes_under(get_resolver())}
