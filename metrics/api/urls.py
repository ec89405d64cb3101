from django.urls import include, path, re_path

from annotation.lazy import Views

imports = Views("metrics.api.imports")
items = Views("metrics.api.items")
judges = Views("metrics.api.judges")
labelling = Views("metrics.api.labelling")
labels = Views("metrics.api.labels")
projects = Views("metrics.api.projects")
reference = Views("metrics.api.reference")
reports = Views("metrics.api.reports")
rounds = Views("metrics.api.rounds")
rubrics = Views("metrics.api.rubrics")
rulings = Views("metrics.api.rulings")


app_name = "api"

in_project = [
    path("", projects.OneProject),
    path("rubric/", rubrics.CurrentRubric),
    path("rubric/versions/", rubrics.RubricVersions),
    path("items/", items.Items),
    path("labels/", labels.Labels),
    path("unseal/", labels.Unsealing),
    path("imports/", imports.Imports),
    path("imports/<int:id>/", imports.OneImport),
    path("rounds/", rounds.Rounds),
    path("rounds/<int:id>/", rounds.OneRound),
    path("next/", labelling.Next),
    path("answers/", labelling.Answering),
    path("rulings/", rulings.Rulings),
    path("judges/", judges.Judges),
    path("judges/<int:id>/look/", judges.Look),
    path("runs/", judges.Runs),
    path("runs/<int:id>/", judges.OneRun),
    path("report/", reports.TheReport),
    path("exports/<slug:name>.<slug:ending>", reports.Export),
]

urlpatterns = [
    path("projects/", projects.Projects),
    path("projects/<slug:project>/", include(in_project)),
    path("schema.json", reference.schema, name="schema"),
    re_path("", reference.Missing),
]
