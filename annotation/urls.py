from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from annotation.files import views as files
from annotation.items import views as items
from annotation.labelling import views as labelling
from annotation.labelling.own_work import own_work
from annotation.people import links
from annotation.people import views as people
from annotation.projects import views as projects
from annotation.rounds import views as rounds
from annotation.rubrics import editor
from annotation.rubrics import views as rubrics

in_project = [
    path("label/", labelling.label, name="label"),
    path("label/back/", labelling.back, name="label-back"),
    path("label/skipped/", labelling.skipped, name="label-skipped"),
    path("label/draft/", labelling.draft, name="label-draft"),
    path("work/", own_work, name="own-work"),
    path("rubric/", rubrics.rubric, name="rubric"),
    path("rubric/edit/", editor.edit, name="rubric-edit"),
    path("rubric/versions/", rubrics.versions, name="rubric-versions"),
    path("rubric/versions/<int:number>.yaml", rubrics.download, name="rubric-download"),
    path("rubric/relabel/", rubrics.relabel, name="relabel"),
    path("items/", items.items, name="items"),
    path("items/fields/", items.fields, name="fields"),
    path("import/", files.import_page, name="import"),
    path("export/", files.export_page, name="export"),
    path("export/<slug:table>.<slug:extension>", files.download, name="download"),
    path("team/", people.team, name="team"),
    path("team/<int:pk>/", people.member, name="member"),
    path("team/withdraw/", people.withdraw, name="withdraw"),
    path("rounds/", rounds.rounds, name="rounds"),
    path("rounds/<int:pk>/", rounds.round_page, name="round"),
    path("rounds/<int:pk>/change/", rounds.change, name="round-change"),
    path("rounds/<int:pk>/seat/", rounds.change_seat, name="seat-change"),
    path("settings/", projects.settings, name="settings"),
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("projects/new/", projects.create, name="project-create"),
    path("accounts/", people.Account.as_view(), name="account"),
    path("accounts/login/", LoginView.as_view(template_name="people/login.html"), name="login"),
    path("accounts/logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("accounts/link/<slug:secret>/", links.follow, name="link"),
    path("p/<slug:project>/", include(in_project)),
]
