from django.urls import include, path

from annotation.lazy import Views

administering = Views("annotation.people.administering")
editor = Views("annotation.rubrics.editor")
history = Views("annotation.projects.history")
items = Views("annotation.items.views")
labelling = Views("annotation.labelling.views")
own_work = Views("annotation.labelling.own_work")
people = Views("annotation.people.views")
projects = Views("annotation.projects.views")
rounds = Views("annotation.rounds.views")
rubrics = Views("annotation.rubrics.views")
status = Views("annotation.jobs.status")
tokens = Views("annotation.tokens.views")


in_project = [
    path("label/", labelling.label, name="label"),
    path("label/back/", labelling.back, name="label-back"),
    path("label/skipped/", labelling.skipped, name="label-skipped"),
    path("label/draft/", labelling.draft, name="label-draft"),
    path("work/", own_work.own_work, name="own-work"),
    path("rubric/", rubrics.rubric, name="rubric"),
    path("rubric/edit/", editor.edit, name="rubric-edit"),
    path("rubric/versions/", rubrics.versions, name="rubric-versions"),
    path("rubric/versions/<int:number>.yaml", rubrics.download, name="rubric-download"),
    path("rubric/relabel/", rubrics.relabel, name="relabel"),
    path("items/", items.items, name="items"),
    path("items/fields/", items.fields, name="fields"),
    path("team/", people.team, name="team"),
    path("team/<int:pk>/", people.member, name="member"),
    path("team/withdraw/", people.withdraw, name="withdraw"),
    path("rounds/", rounds.rounds, name="rounds"),
    path("rounds/<int:pk>/", rounds.round_page, name="round"),
    path("rounds/<int:pk>/change/", rounds.change, name="round-change"),
    path("rounds/<int:pk>/seat/", rounds.change_seat, name="seat-change"),
    path("settings/", projects.settings, name="settings"),
    path("settings/delete/", projects.delete, name="project-delete"),
    path("log/", history.project_log, name="log"),
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("projects/new/", projects.create, name="project-create"),
    path("accounts/tokens/", tokens.tokens, name="tokens"),
    path("accounts/", include("annotation.people.urls")),
    path("site/status/", status.status_page, name="status"),
    path("site/accounts/", administering.accounts, name="accounts"),
    path("site/log/", history.site_log, name="site-log"),
    path("", include("annotation.files.urls")),
    path("p/<slug:project>/", include(in_project)),
]
