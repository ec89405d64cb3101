from django.urls import include, path

from metrics.disagreements import views as disagreements
from metrics.overview import views as overview
from metrics.reports import views as reports

in_project = [
    path("", overview.overview, name="overview"),
    path("report/", reports.report, name="report"),
    path("report.json", reports.report_json, name="report-json"),
    path("report/<int:version>/<int:rater>/", reports.verdict, name="verdict"),
    path("disagreements/", disagreements.queue, name="disagreements"),
    path("unseal/", disagreements.unseal_test_items, name="unseal"),
    path("items/<int:pk>/", disagreements.item, name="item"),
]

urlpatterns = [path("p/<slug:project>/", include(in_project))]
