from typing import Any, get_args

from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.response import Response

from annotation.files.writing import FORMATS
from annotation.projects.access import LEADS, READERS
from metrics.api.base import Endpoint, operation
from metrics.api.shapes import Shape, flag, text, whole
from metrics.reports.as_json import report_as_json
from metrics.reports.build import build_report
from metrics.stats.verdict import Conclusion
from metrics.transfer.views import as_download


class Estimate(Shape):
    """A figure from n items with its 95% interval. The reason says why either is null."""

    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
    n = whole()
    reason = text(allow_null=True)


class People(Shape):
    raters = whole()
    items = whole()
    alpha = Estimate()
    raw_agreement = Estimate()


class AltTest(Shape):
    winning_rate = serializers.FloatField(allow_null=True)
    advantage_probability = serializers.FloatField(allow_null=True)
    passed = serializers.BooleanField(allow_null=True, help_text="By the paper's rule alone.")


class Verdict(Shape):
    verdict = serializers.ChoiceField(get_args(Conclusion))
    verdict_reason = text()
    scored = whole()
    failed = whole()
    alt_test = AltTest()
    accuracy = Estimate()
    kappa = Estimate()


class CriterionReport(Shape):
    humans = People()
    judges = serializers.DictField(child=Verdict(), help_text="By name.")


class Report(Shape):
    project = text()
    epsilon = serializers.FloatField()
    caveats = serializers.ListField(child=text())
    criteria = serializers.DictField(child=CriterionReport(), help_text="By key.")


class ReportQuery(Shape):
    epsilon = serializers.FloatField(required=False, help_text="The Alt-Test's ε, in place of the project's.")


class ExportQuery(Shape):
    pseudonyms = flag("In the evidence, number the people and leave out what they wrote.")


class TheReport(Endpoint):
    @operation("get_report", READERS, query=ReportQuery, gives={200: Report})
    def get(self) -> Any:
        """Get the report.

        It is what `anchorline report --json` prints. These are its main keys.
        """
        epsilon = self.query.get("epsilon", self.project.epsilon)
        built = build_report(self.project, viewer=self.user, epsilon=epsilon)
        return Response(report_as_json(self.project, built, epsilon=epsilon))


FILES = {(200, media): OpenApiTypes.BINARY for media in [*(media for _, media in FORMATS.values()), "application/zip"]}


class Export(Endpoint):
    @operation("export", LEADS, query=ExportQuery, gives=FILES)
    def get(self, name: str, ending: str) -> Any:
        """Export a table, the evidence, or the whole project.

        The tables `items`, `labels`, `history`, `rulings`, `gold` and `calls` end in `csv`, `jsonl` or `parquet`, and
        `evidence` and `project` in `zip`. An export is complete, test items included, and is logged.
        """
        return as_download(self.project, self.user, name, ending, pseudonyms=self.query["pseudonyms"])
