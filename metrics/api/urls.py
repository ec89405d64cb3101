from django.urls import include, path, re_path

from metrics.api import imports, items, judges, labelling, labels, projects, reports, rounds, rubrics, rulings
from metrics.api.reference import Missing, schema

app_name = "api"

in_project = [
    path("", projects.OneProject.as_view()),
    path("rubric/", rubrics.CurrentRubric.as_view()),
    path("rubric/versions/", rubrics.RubricVersions.as_view()),
    path("items/", items.Items.as_view()),
    path("labels/", labels.Labels.as_view()),
    path("unseal/", labels.Unsealing.as_view()),
    path("imports/", imports.Imports.as_view()),
    path("imports/<int:id>/", imports.OneImport.as_view()),
    path("rounds/", rounds.Rounds.as_view()),
    path("rounds/<int:id>/", rounds.OneRound.as_view()),
    path("next/", labelling.Next.as_view()),
    path("answers/", labelling.Answering.as_view()),
    path("rulings/", rulings.Rulings.as_view()),
    path("judges/", judges.Judges.as_view()),
    path("judges/<int:id>/look/", judges.Look.as_view()),
    path("runs/", judges.Runs.as_view()),
    path("runs/<int:id>/", judges.OneRun.as_view()),
    path("report/", reports.TheReport.as_view()),
    path("exports/<slug:name>.<slug:ending>", reports.Export.as_view()),
]

urlpatterns = [
    path("projects/", projects.Projects.as_view()),
    path("projects/<slug:project>/", include(in_project)),
    path("schema.json", schema, name="schema"),
    re_path("", Missing.as_view()),
]
