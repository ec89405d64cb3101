from django.urls import include, path

from metrics.calibration import views as calibration
from metrics.calibration.setup import new_calibration
from metrics.disagreements import views as disagreements
from metrics.disagreements.item import item
from metrics.overview import views as overview
from metrics.reports import views as reports
from metrics.rounds import views as rounds

in_project = [
    path("", overview.overview, name="overview"),
    path("report/", reports.report, name="report"),
    path("report.json", reports.report_json, name="report-json"),
    path("report/<int:version>/<int:rater>/", reports.verdict, name="verdict"),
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
