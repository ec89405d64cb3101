from django.urls import include, path

from annotation.lazy import Views

agreement = Views("metrics.agreement.views")
approvals = Views("metrics.approvals.views")
audits = Views("metrics.audits.views")
calibration = Views("metrics.calibration.views")
calibration_setup = Views("metrics.calibration.setup")
comparisons = Views("metrics.comparisons.views")
disagreements = Views("metrics.disagreements.views")
history = Views("metrics.tuning.history")
item = Views("metrics.disagreements.item")
overview = Views("metrics.overview.views")
panel_editor = Views("metrics.panels.editor")
panels = Views("metrics.panels.views")
planning = Views("metrics.planning.views")
raters = Views("metrics.raters.views")
reference = Views("metrics.api.reference")
reports = Views("metrics.reports.views")
rounds = Views("metrics.rounds.views")
scores = Views("metrics.scores.views")
transfer = Views("metrics.transfer.views")
workspace = Views("metrics.tuning.workspace")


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
    path("raters/", raters.raters, name="raters"),
    path("compare/", comparisons.comparison, name="compare"),
    path("judges/<int:pk>/improve/", workspace.improve, name="judge-improve"),
    path("judges/<int:pk>/history/", history.history, name="judge-history"),
    path("judges/<int:pk>/audit/", audits.audit, name="judge-audit"),
    path("judges/<int:pk>/approve/", approvals.give, name="judge-approve"),
    path("approvals/<int:pk>/change/", approvals.change, name="approval-change"),
    path("approvals/<int:pk>/judge.json", approvals.download, name="approval-download"),
    path("panels/", panels.panels, name="panels"),
    path("panels/new/", panel_editor.edit_panel, name="panel-add"),
    path("panels/<int:pk>/", panels.panel, name="panel"),
    path("panels/<int:pk>/edit/", panel_editor.edit_panel, name="panel-edit"),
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
    path("items/<int:pk>/", item.item, name="item"),
    path("rounds/new/", rounds.new_round, name="round-new"),
    path("rounds/<int:pk>/agreement/", rounds.agreement, name="round-agreement"),
    path("calibration/", calibration.calibration, name="calibration"),
    path("calibration/new/", calibration_setup.new_calibration, name="calibration-new"),
    path("calibration/<int:pk>/", calibration.results, name="calibration-results"),
    path("calibration/<int:pk>/comment/", calibration.comment, name="calibration-comment"),
]

urlpatterns = [
    path("p/<slug:project>/", include(in_project)),
    path("api/v1/docs/", reference.docs, name="api-docs"),
    path("api/v1/", include("metrics.api.urls")),
]
