from django.urls import include, path

from judges.calls import views as calls
from judges.connections import views as connections
from judges.runs import views as runs
from judges.tuning import views as tuning
from judges.versions import views as versions
from judges.versions.editor import edit

in_project = [
    path("judges/", versions.judges, name="judges"),
    path("judges/new/", edit, name="judge-add"),
    path("judges/<int:pk>/", versions.judge, name="judge"),
    path("judges/<int:pk>/edit/", edit, name="judge-edit"),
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
