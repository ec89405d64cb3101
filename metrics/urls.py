from django.urls import include, path

from metrics.agreement import views as agreement
from metrics.calibration import views as calibration
from metrics.calibration.setup import new_calibration
from metrics.comparisons.views import comparison
from metrics.disagreements import views as disagreements
from metrics.disagreements.item import item
from metrics.overview import views as overview
from metrics.planning import views as planning
from metrics.raters.views import raters
from metrics.reports import views as reports
from metrics.rounds import views as rounds
from metrics.scores import views as scores

in_project = [
    path("", overview.overview, name="overview"),
    path("report/", reports.report, name="report"),
    path("report.json", reports.report_json, name="report-json"),
    path("report/<int:version>/<int:rater>/", reports.verdict, name="verdict"),
    path("report/across/", reports.across, name="across"),
    path("agreement/", agreement.agreement, name="agreement"),
    path("agreement/items/", agreement.cell, name="cell"),
    path("raters/", raters, name="raters"),
    path("compare/", comparison, name="compare"),
    path("plan/", planning.plan, name="plan"),
    path("plan/open/", planning.open_planned_round, name="plan-open"),
    path("scores/", scores.scores, name="scores"),
    path("scores/combined/", scores.combined, name="scores-combined"),
    path("scores/sampling/", scores.declare, name="scores-sampling"),
    path("disagreements/", disagreements.queue, name="disagreements"),
    path("unseal/", disagreements.unseal_test_items, name="unseal"),
    path("disagreements/next/", disagreements.following, name="disagreement-next"),
    path("disagreements/summary/", disagreements.summary, name="disagreement-summary"),
    path("items/<int:pk>/", item, name="item"),
    path("rounds/new/", rounds.new_round, name="round-new"),
    path("rounds/<int:pk>/agreement/", rounds.agreement, name="round-agreement"),
    path("calibration/", calibration.calibration, name="calibration"),
    path("calibration/new/", new_calibration, name="calibration-new"),
    path("calibration/<int:pk>/", calibration.results, name="calibration-results"),
    path("calibration/<int:pk>/comment/", calibration.comment, name="calibration-comment"),
]

urlpatterns = [path("p/<slug:project>/", include(in_project))]
