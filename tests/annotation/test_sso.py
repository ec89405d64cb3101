"""Single sign-on against an OpenID provider on loopback."""

from contextlib import closing

import pytest
from django.test import Client

from annotation.models import User
from annotation.people.actions import invite, password_link
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider, new_key
from tests.support.servers import free_port

pytestmark = [pytest.mark.once, pytest.mark.django_db]


@pytest.fixture(scope="module")
def provider():
    with closing(IdentityProvider()) as server:
        yield server


@pytest.fixture
def way_back(provider, settings):
    """Starts a sign-in, and returns the path to which the provider sends the browser back."""
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, CLIENT_ID, CLIENT_SECRET

    def start(client, next="/", **claims):
        address = provider.vouch(client.get("/accounts/sso/", {"next": next}).url, **{"sub": "1"} | claims)
        return address.removeprefix("http://testserver")

    return start


@pytest.fixture
def zoe(provider):
    return User.objects.create(username="zoe", identity=f"{provider.url} 1")


def signed_in_as(client):
    return User.objects.filter(pk=client.session.get("_auth_user_id")).values_list("username", flat=True).first()


def test_an_invitation_makes_an_account_with_no_password_which_then_signs_in(project, lead, client, way_back):
    (link,) = invite(project=project, role="viewer", count=1, actor=lead.user)
    assert 'value="zoë.k"' in client.get(way_back(client, link, email="zoë.k@example.org"), follow=True).text
    client.post(link, {"username": "zoe"})
    joined = project.memberships.get(role="viewer").user
    assert (signed_in_as(client), joined.has_usable_password()) == ("zoe", False)
    later = Client()
    assert later.get(way_back(later, "/p/desk/items/"), follow=True).request["PATH_INFO"] == "/p/desk/items/"


def test_the_same_name_and_address_at_the_provider_open_no_account(lead, client, way_back):
    User.objects.update(email="lead@example.org")
    path = way_back(client, preferred_username="lead", email="lead@example.org", email_verified=True)
    assert "has no account here" in client.get(path, follow=True).text
    assert (signed_in_as(client), User.objects.count()) == (None, 1)


def test_an_account_is_connected_only_once_its_owner_confirms(lead, client, way_back):
    lead.user.set_password("a long enough phrase")
    lead.user.save()
    lead.force_login(lead.user)
    assert "Connect the two" in lead.get(way_back(lead, "/accounts/"), follow=True).text
    assert "not your password" in lead.post("/accounts/", {"connect": "", "password": "x"}, follow=True).text
    assert User.objects.get().identity is None
    lead.post("/accounts/", {"connect": "", "password": "a long enough phrase"})
    client.get(way_back(client))
    assert signed_in_as(client) == "lead"
    assert "not your password" in lead.post("/accounts/", {"disconnect": "", "password": "x"}, follow=True).text
    lead.post("/accounts/", {"disconnect": "", "password": "a long enough phrase"})
    assert (lead.get("/").status_code, client.get("/").status_code, User.objects.get().identity) == (200, 302, None)


def test_a_password_link_can_put_another_identity_in_place_of_every_earlier_way_in(zoe, client, way_back):
    zoe.set_password("a long enough phrase")
    zoe.save()
    client.get(way_back(client, link := password_link(zoe), sub="2"))
    client.post(link)
    zoe.refresh_from_db()
    assert (zoe.identity[-2:], zoe.has_usable_password(), client.get("/").status_code) == (" 2", False, 200)


def test_an_answer_works_once_and_only_in_the_browser_that_asked(zoe, client, way_back):
    path, other = way_back(client, "https://elsewhere.example/"), Client()
    assert "did not confirm" in other.get(path, follow=True).text
    assert client.get(path).url == "/"
    assert (signed_in_as(client), signed_in_as(other)) == ("zoe", None)
    client.post("/accounts/logout/")
    assert "did not confirm" in client.get(path, follow=True).text


@pytest.mark.parametrize(
    "fault",
    [{"error": "access_denied"}, {"nonce": "x"}, {"aud": "x"}, {"iss": "x"}, {"exp": 1}, {"key": new_key()}],
    ids=lambda fault: next(iter(fault)),
)
def test_a_refusal_or_a_bad_token_lets_nobody_in(fault, zoe, client, way_back):
    assert "did not confirm" in client.get(way_back(client, **fault), follow=True).text
    assert signed_in_as(client) is None


def test_a_closed_account_stays_closed(zoe, client, way_back):
    User.objects.update(is_active=False)
    assert "has been closed" in client.get(way_back(client), follow=True).text
    assert signed_in_as(client) is None


def test_a_provider_that_is_down_is_named_on_the_sign_in_page(settings, client):
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert "could not be reached" in client.get("/accounts/sso/", follow=True).text
