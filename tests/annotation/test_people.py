import re

from django.test import Client
from django.utils import timezone

from annotation.models import Link, User
from annotation.people.actions import first_admin_link, password_link

ACCOUNT = {"username": "newcomer", "password": "a long enough phrase"}


def invitation(lead, role="annotator"):
    return re.search(r'value="http://testserver([^"]+)"', lead.post("/p/desk/team/", {"role": role, "count": 1}).text)[
        1
    ]


def test_only_the_latest_link_creates_the_first_administrator_and_only_once(db, client):
    stale, link = first_admin_link(), first_admin_link()
    assert client.post(stale, ACCOUNT).status_code == 410
    assert client.post(link, ACCOUNT).status_code == 302
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 410
    assert (User.objects.get().is_superuser, first_admin_link()) == (True, None)


def test_an_invitation_survives_being_opened_and_a_refused_form(project, lead, client):
    link = invitation(lead)
    assert client.get(link).status_code == 200
    assert "too short" in client.post(link, ACCOUNT | {"password": "x"}).text
    assert "is taken" in client.post(link, ACCOUNT | {"username": "LEAD"}).text
    assert client.post(link, ACCOUNT, follow=True).request["PATH_INFO"] == "/p/desk/label/"
    joined = project.memberships.get(user__username="newcomer")
    assert (joined.role, joined.user.is_superuser, Link.objects.count()) == ("annotator", False, 0)


def test_an_invitation_expires_and_can_be_withdrawn(lead, client):
    old = invitation(lead)
    Link.objects.update(expires_at=timezone.now())
    assert client.post(old, ACCOUNT).status_code == 410
    withdrawn = invitation(lead)
    lead.post("/p/desk/team/withdraw/")
    assert client.post(withdrawn, ACCOUNT).status_code == 410


def test_a_lead_who_tries_an_invitation_neither_spends_it_nor_loses_their_role(project, lead):
    lead.post(invitation(lead))
    assert (project.memberships.get().role, Link.objects.count()) == ("lead", 1)


def test_a_removed_lead_cannot_come_back_through_their_own_invitation(project, lead, member):
    other = member(project, "lead", "other")
    link = invitation(other, "lead")
    lead.post(f"/p/desk/team/{other.user.memberships.get().pk}/", {"remove": ""})
    assert (other.post(link).status_code, other.get("/p/desk/").status_code) == (410, 404)


def test_a_password_link_sets_the_password(lead, client):
    client.post(password_link(lead.user), {"password": ACCOUNT["password"]})
    assert Client().post("/accounts/login/", ACCOUNT | {"username": "lead"}).status_code == 302
