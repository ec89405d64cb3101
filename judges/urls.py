from django.urls import include, path

from annotation.lazy import Views

calls = Views("judges.calls.views")
connections = Views("judges.connections.views")
editor = Views("judges.versions.editor")
runs = Views("judges.runs.views")
tuning = Views("judges.tuning.views")
versions = Views("judges.versions.views")


in_project = [
    path("judges/", versions.judges, name="judges"),
    path("judges/new/", editor.edit, name="judge-add"),
    path("judges/<int:pk>/", versions.judge, name="judge"),
    path("judges/<int:pk>/edit/", editor.edit, name="judge-edit"),
    path("judges/<int:pk>/change/", versions.change, name="judge-change"),
    path("judges/<int:pk>/run/", runs.start, name="run-start"),
    path("judges/<int:pk>/tune/", tuning.tune, name="judge-tune"),
    path("judges/<int:pk>/tune/round/", tuning.open_round, name="tuning-round"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/change/", runs.change, name="run-change"),
    path("runs/<int:pk>/trial/", runs.trial, name="trial"),
    path("labels/<int:pk>/calls/", calls.behind_label, name="calls"),
    path("calls/<int:pk>/", calls.call, name="call"),
]

urlpatterns = [
    path("connections/", connections.connections, name="connections"),
    path("connections/<int:pk>/", connections.connections, name="connection"),
    path("p/<slug:project>/", include(in_project)),
]
