from django.urls import include, path

from judges.connections import views as connections
from judges.runs import views as runs
from judges.versions import views as versions

in_project = [
    path("judges/", versions.judges, name="judges"),
    path("judges/new/", versions.edit, name="judge-add"),
    path("judges/<int:pk>/", versions.judge, name="judge"),
    path("judges/<int:pk>/edit/", versions.edit, name="judge-edit"),
    path("judges/<int:pk>/run/", runs.start, name="run-start"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/stop/", runs.stop, name="run-stop"),
    path("calls/<int:pk>/", runs.calls, name="calls"),
]

urlpatterns = [
    path("connections/", connections.connections, name="connections"),
    path("connections/<int:pk>/", connections.connections, name="connection"),
    path("p/<slug:project>/", include(in_project)),
]
