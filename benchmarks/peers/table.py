"""The figures as the table in `docs/performance.md`."""

from statistics import median

from benchmarks.common import duration

SMALL, LARGE = 10_000, 100_000
# The work, its figure, the number of items, and how many times better than Label Studio and than Potato we aim to be.
ROWS = [
    ("Save and get the next item, median", "loop", SMALL, 25, 5),
    ("The same at 100,000 items", "loop", LARGE, 25, None),
    ("20 annotators, answers a second", "crowd", SMALL, 25, 10),
    ("Submit key to the next item on screen", "key", SMALL, 10, None),
    ("A cold labelling page", "bytes", SMALL, 50, None),
    ("Import of 100,000 items", "import", LARGE, 4, None),
    ("Its search index, in the background", "index", LARGE, None, None),
    ("Their peak memory", "import memory", LARGE, 5, None),
    ("Item list by text", "by text", SMALL, 10, None),
    ("The same at 100,000 items", "by text", LARGE, 10, None),
    ("Item list by label", "by label", SMALL, 10, None),
    ("The same at 100,000 items", "by label", LARGE, 10, None),
    ("Export of everything as CSV", "export", SMALL, 30, None),
    ("First start, to the first page", "start", SMALL, 10, None),
    ("Idle memory, all processes", "idle", SMALL, 1 / 0.6, None),
    ("Memory after the lists and the export", "used", SMALL, None, None),
]


def written(figure, value):
    if figure == "crowd":
        return f"{value:.{int(value < 100)}f}"
    if figure in ("bytes", "import memory", "idle", "used"):
        return f"{value:,.{int(value < 10)}f} MB" if value >= 1 else f"{1000 * value:.0f} KB"
    return duration(value)


def table(results):
    """A ratio sets Anchorline's default, SQLite, against the peer on whichever database suits it better."""
    lines = ["| Work | Anchorline | Label Studio | Ratio (goal) | Potato | Ratio (goal) |", "|---" * 6 + "|"]
    for work, figure, size, *goals in ROWS:
        found = {name: [] for name, _, _ in results}
        for (name, items, _), figures in results.items():
            found[name] += [median(figures[figure])] if items == size and figure in figures else []
        ours, cells = found["Anchorline"][0], []
        for name, goal in zip(("Anchorline", "Label Studio", "Potato"), (None, *goals), strict=True):
            cells.append(" / ".join(written(figure, value) for value in found[name]))
            if name != "Anchorline":
                ratios = [ours / value if figure == "crowd" else value / ours for value in found[name]]
                aim = f" ({round(goal, 1):g}×{', missed' * (min(ratios) < goal)})" if goal and ratios else ""
                cells.append(f"{min(ratios):.{int(min(ratios) < 100)}f}×{aim}" if ratios else "")
        lines.append(f"| {work} | {' | '.join(cells)} |")
    failed = [
        f"{name} {sum(x['failures'])}" + " on PostgreSQL" * pg for (name, _, pg), x in results.items() if "crowd" in x
    ]
    return "\n".join([*lines, "", f"Failed requests among 20 annotators: {', '.join(failed)}."])
