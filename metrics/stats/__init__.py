"""Arrays in, frozen dataclasses out. `docs/statistics.md` describes each method."""
