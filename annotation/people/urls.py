from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from annotation.people import account, links, mail, sso

urlpatterns = [
    path("", account.account, name="account"),
    path("login/", account.SignIn.as_view(), name="login"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("link/<slug:secret>/", links.follow, name="link"),
    path("reset/", mail.reset_page, name="reset"),
    path("sso/", sso.start, name="sso"),
    path("sso/return/", sso.finish, name="sso-return"),
]
