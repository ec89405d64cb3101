from collections import defaultdict

from django.http import HttpResponse
from django.shortcuts import render

from annotation.items.queries import shown_fields
from annotation.models import Rater
from annotation.projects.access import LEADS, ProjectRequest, project_page
from metrics.pages.charts import Dot, dot_chart
from metrics.pages.query import Query, explains_refusals
from metrics.raters.findings import Finding, findings
from metrics.raters.wording import CHECKS, in_words
from metrics.stats.raters import Check

MOST_IN_VIEW = 16  # people


@project_page(LEADS)
@explains_refusals
def raters(request: ProjectRequest) -> HttpResponse:
    project, query = request.project, Query(request)
    version, fields = query.criterion(), shown_fields(project)
    written = project.fields.filter(system_of__in=fields).values_list("system_of", flat=True).first()
    options = {name: (name, name) for name in reversed(fields)} or {"": ("no field", "")}
    found, items = findings(
        project, query.pick("answer", "The answer, whose length is tested", options, default=written)
    )
    found.sort(key=lambda finding: (finding.person.name, finding.effect.p_value or 0))
    habits: dict[Rater, list[tuple[str, Finding]]] = defaultdict(list)
    here: dict[Rater, dict[Check, Finding]] = defaultdict(dict)
    for finding in found:
        if finding.detected:
            habits[finding.person].append((in_words(finding), finding))
        if finding.version is None or finding.version.pk == version.pk:
            here[finding.person][finding.check] = finding
    checks = {check: words for check, words in CHECKS.items() if any(check in each for each in here.values())}
    context = {
        "query": query,
        "version": version,
        "items": items,
        "people": len({finding.person for finding in found}),
        "tests": sum(finding.effect.p_value is not None for finding in found),
        "habits": sorted(habits.items(), key=lambda pair: pair[1][0][1].effect.p_value or 0),
        "checks": checks,
        "most": MOST_IN_VIEW,
        "grid": [(person, [each.get(check) for check in checks]) for person, each in here.items()],
    }
    if checks:
        tested = (
            check for check in checks if any(x[check].effect.p_value is not None for x in here.values() if check in x)
        )
        check = query.pick(
            "check", "", {key: (words.name, key) for key, words in checks.items()}, default=next(tested, None)
        )
        words, rows = CHECKS[check], [each[check] for each in here.values() if check in each]
        rows.sort(key=lambda row: (row.accuracy or row.effect.estimate).value or 0)
        ends = rows if len(rows) <= MOST_IN_VIEW else rows[: MOST_IN_VIEW // 2] + rows[-MOST_IN_VIEW // 2 :]
        dots = [Dot(x.person.name, x.accuracy or x.effect.estimate, "solid" if x.detected else "hollow") for x in ends]
        on_gold, middle = check == "gold", words.neutral
        chart = (
            dot_chart(dots, 0, 1, as_percent=True)
            if on_gold
            else dot_chart(dots, middle - 0.2, middle + 0.2, mark=middle)
        )
        circles = check == "severity" and len({row.circle for row in rows}) > 1
        context |= {"check": check, "words": words, "rows": rows, "chart": chart, "circles": circles}
    return render(request, "raters/raters.html", context)
