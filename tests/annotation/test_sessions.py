from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.models import User


@pytest.mark.parametrize(("minutes", "active", "status"), [(1, True, 200), (-1, True, 302), (1, False, 302)])
def test_a_session_holds_until_it_expires_or_its_account_is_switched_off(lead, minutes, active, status):
    Session.objects.update(expire_date=timezone.now() + timedelta(minutes=minutes))
    User.objects.update(is_active=active)
    assert lead.get("/p/desk/").status_code == status


def test_a_key_that_the_browser_made_up_is_not_taken_over(client, db):
    User.objects.create_user("a", password="a long enough phrase")
    client.cookies["sessionid"] = made_up = "x" * 32
    assert client.post("/accounts/login/", {"username": "a", "password": "a long enough phrase"}).status_code == 302
    assert client.cookies["sessionid"].value != made_up
