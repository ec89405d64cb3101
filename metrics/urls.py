from django.urls import include, path

from metrics.agreement import views as agreement
from metrics.api.reference import docs
from metrics.approvals import views as approvals
from metrics.audits.views import audit
from metrics.calibration import views as calibration
from metrics.calibration.setup import new_calibration
from metrics.comparisons.views import comparison
from metrics.disagreements import views as disagreements
from metrics.disagreements.item import item
from metrics.overview import views as overview
from metrics.panels import views as panels
from metrics.panels.editor import edit_panel
from metrics.planning import views as planning
from metrics.raters.views import raters
from metrics.reports import views as reports
from metrics.rounds import views as rounds
from metrics.scores import views as scores
from metrics.transfer import views as transfer
from metrics.tuning import workspace
from metrics.tuning.history import history

in_project = [
    path("", overview.overview, name="overview"),
    path("report/", reports.report, name="report"),
    path("report.json", reports.report_json, name="report-json"),
    path("report/<int:version>/<int:rater>/", reports.verdict, name="verdict"),
    path("report/across/", reports.across, name="across"),
    path("agreement/", agreement.agreement, name="agreement"),
    path("agreement/items/", agreement.cell, name="cell"),
    path("export/", transfer.export_page, name="export"),
    path("export/<slug:table>.<slug:extension>", transfer.download, name="download"),
    path("raters/", raters, name="raters"),
    path("compare/", comparison, name="compare"),
    path("judges/<int:pk>/improve/", workspace.improve, name="judge-improve"),
    path("judges/<int:pk>/history/", history, name="judge-history"),
    path("judges/<int:pk>/audit/", audit, name="judge-audit"),
    path("judges/<int:pk>/approve/", approvals.give, name="judge-approve"),
    path("approvals/<int:pk>/change/", approvals.change, name="approval-change"),
    path("approvals/<int:pk>/judge.json", approvals.download, name="approval-download"),
    path("panels/", panels.panels, name="panels"),
    path("panels/new/", edit_panel, name="panel-add"),
    path("panels/<int:pk>/", panels.panel, name="panel"),
    path("panels/<int:pk>/edit/", edit_panel, name="panel-edit"),
    path("disagreements/panels/<int:pk>/", panels.gaps, name="panel-gaps"),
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

urlpatterns = [
    path("p/<slug:project>/", include(in_project)),
    path("api/v1/docs/", docs, name="api-docs"),
    path("api/v1/", include("metrics.api.urls")),
]
