"""Signing in, forgotten passwords, and what administrators do to accounts."""

import email
import email.policy
import re
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from axes.models import AccessAttempt
from click.testing import CliRunner
from django.db.models import F
from django.test import Client

from anchorline.cli import main
from annotation.jobs.queue import work_on
from annotation.models import Event, Job, Link, User
from annotation.people.actions import create_account, invite, password_link
from annotation.tokens.actions import create_token, owner_of
from tests.support.making import load, start_round, stored
from tests.support.samples import answer_form, items_file
from tests.support.servers import free_port

OLD, NEW = "a long enough phrase", "another long phrase"


@pytest.fixture
def ann(db):
    return create_account(name="ann", password=OLD, email="ann@example.org")


@pytest.fixture
def admin(db):
    client = Client()
    client.user = User.objects.create(username="root", is_superuser=True)
    client.force_login(client.user)
    client.do = lambda do, user: client.post("/site/accounts/", {"do": do, "user": user.pk}, follow=True).text
    return client


@pytest.fixture
def inbox(settings):
    """What an SMTP server on loopback has received."""

    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(received := Inbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = server.hostname, server.port, False
    settings.PUBLIC_URL = "https://anchorline.example.org"
    yield received
    server.stop()


def sign_in(password, name="ann", **meta):
    return Client().post("/accounts/login/", {"username": name, "password": password}, **meta)


def ask_for_link(who):
    page = Client().post("/accounts/reset/", {"who": who}).text
    for job in Job.objects.all():
        work_on(job.pk)
    return re.sub(r'value="\w+"', "", page)


def test_ten_wrong_passwords_pause_that_name_at_that_address_for_ten_minutes(ann):
    assert [sign_in("wrong").status_code for _ in range(10)] == [200] * 9 + [429]
    refused = sign_in(OLD, HTTP_X_FORWARDED_FOR="192.0.2.1")
    assert (refused.status_code, refused["Retry-After"], "Too many tries" in refused.text) == (429, "600", True)
    assert sign_in(OLD, name=" ａnn ").status_code == 429  # Django reads this as the same name.
    assert sign_in(OLD, REMOTE_ADDR="192.0.2.2").status_code == 302
    assert "wrong" not in str(list(AccessAttempt.objects.values()))
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=10))
    assert sign_in(OLD).status_code == 302


def test_a_password_link_ends_the_pause(ann):
    for _ in range(10):
        sign_in("wrong")
    Client().post(password_link(ann), {"password": NEW})
    assert sign_in(NEW).status_code == 302


def test_a_link_by_mail_sets_the_password_once_and_ends_other_sign_ins(ann, inbox, client):
    client.force_login(ann)
    ask_for_link("Ann@Example.org")
    (letter,) = inbox
    path = re.search(r"https://anchorline\.example\.org(\S+)", letter.get_content())[1]
    assert (letter["To"], path.split("/")[-2] in str(list(Link.objects.values()))) == (ann.email, False)
    assert Link.objects.get().expires_at - Event.objects.get().created_at <= timedelta(hours=1)
    assert [Client().post(path, {"password": NEW}).status_code for _ in range(2)] == [302, 410]
    assert (sign_in(OLD).status_code, sign_in(NEW).status_code, client.get("/").status_code) == (200, 302, 302)


def test_asking_for_a_link_tells_nothing_of_the_account_and_cannot_flood_an_inbox(ann, inbox):
    User.objects.create(username="closed", email="closed@example.org", password=ann.password, is_active=False)
    create_account(name="from-provider", password=None, email="from-provider@example.org")
    User.objects.filter(username="from-provider").update(identity="issuer 1")
    assert len({ask_for_link(who) for who in ["ann", "ann", "nobody", "closed", "from-provider"]}) == 1
    assert [letter["To"] for letter in inbox] == [ann.email]


def test_mail_that_cannot_be_sent_shows_in_the_sites_log(ann, inbox, settings, admin):
    settings.EMAIL_PORT = free_port()
    ask_for_link("ann")
    assert "A password link for ann could not be sent" in admin.get("/site/log/").text
    assert not Job.objects.exists()


def test_changing_the_address_takes_the_password(ann, inbox, client):
    client.force_login(ann)
    assert "not your password" in client.post("/accounts/", {"email": "new@example.org", "password": NEW}).text
    assert User.objects.get().email == "ann@example.org"
    client.post("/accounts/", {"email": "new@example.org", "password": OLD})
    assert User.objects.get().email == "new@example.org"


def test_changing_the_password_ends_other_sign_ins_and_links(ann, client):
    other, link = Client(), password_link(ann)
    for each in (client, other):
        each.force_login(ann)
    client.post("/accounts/", {"old_password": OLD, "new_password1": NEW, "new_password2": NEW})
    assert [client.get("/").status_code, other.get("/").status_code, other.get(link).status_code] == [200, 302, 410]


def test_with_no_mail_server_an_administrator_makes_the_link(ann, admin):
    assert "Ask an administrator" in ask_for_link("ann")
    first, second = (re.search(r'value="http://testserver([^"]+)"', admin.do("link", ann))[1] for _ in range(2))
    assert [Client().post(link, {"password": NEW}).status_code for link in (first, second)] == [410, 302]
    assert sign_in(NEW).status_code == 302


@pytest.mark.parametrize("way", ["removed", "closed"])
def test_someone_who_leaves_is_shut_out_at_once_and_their_labels_stay(way, project, lead, member, admin):
    leaver = member(project, "annotator", "leaver")
    load(project, items=items_file(1))
    start_round(project, 1)
    leaver.post("/p/desk/label/", answer_form(leaver.get("/p/desk/label/").text, 2, 1))
    if way == "removed":
        lead.post(f"/p/desk/team/{leaver.user.memberships.get().pk}/", {"remove": ""})
    else:
        admin.do("close", leaver.user)
    assert leaver.get("/p/desk/label/").status_code == (404 if way == "removed" else 302)
    assert stored(project) == [("q0", "accuracy", "leaver", "2"), ("q0", "polite", "leaver", "Yes")]


def test_reopening_an_account_brings_back_no_sign_in_password_or_link(ann, admin, client):
    client.force_login(ann)
    link = password_link(ann)
    admin.do("close", ann)
    assert "is closed" in admin.do("link", ann)
    admin.do("reopen", ann)
    assert (client.get("/").status_code, sign_in(OLD).status_code, client.get(link).status_code) == (302, 200, 410)


def test_an_administrator_cannot_demote_themselves_and_a_demoted_one_keeps_no_link(ann, admin, client):
    for do in ("demote", "close"):
        assert "Ask another administrator" in admin.do(do, admin.user)
    admin.do("promote", ann)
    client.force_login(ann)
    page = client.post("/site/accounts/", {"do": "link", "user": admin.user.pk}).text
    admin.do("demote", ann)
    link = re.search(r'value="http://testserver([^"]+)"', page)[1]
    assert (client.get("/site/accounts/").status_code, client.get(link).status_code) == (403, 410)


@pytest.mark.parametrize("way", ["reset", "closed"])
def test_a_reset_or_closing_ends_tokens_and_single_sign_on(way, ann, admin):
    token = create_token(user=ann, name="notebook", actor=ann)
    User.objects.filter(pk=ann.pk).update(identity="issuer 1")
    if way == "reset":
        Client().post(password_link(ann), {"password": NEW})
    else:
        admin.do("close", ann)
        admin.do("reopen", ann)
    assert (owner_of(token), User.objects.get(pk=ann.pk).identity) == (None, None)


def test_a_new_account_is_mailed_its_link_and_can_ask_for_another(project, inbox, monkeypatch):
    monkeypatch.setattr("anchorline.cli.common.open_database", lambda: None)
    command = "user add bo --project desk --role viewer --email bo@example.org"
    link = CliRunner().invoke(main, command, catch_exceptions=False).stdout.strip()
    ask_for_link("bo")
    assert [(x["To"], link in x.get_content()) for x in inbox] == [("bo@example.org", True), ("bo@example.org", False)]


def test_closing_first_says_what_will_be_lost(project, lead, admin):
    invite(project=project, role="viewer", count=2, actor=lead.user)
    asking = f"?page=1&amp;close={lead.user.pk}"
    page = admin.get("/site/accounts/").text
    assert (asking in page, 'value="close"' in page) == (True, False)
    page = admin.get("/site/accounts/", {"close": lead.user.pk}).text
    assert (f"none back: lead in {project.title}." in page, "2 unused invitations" in page) == (True, True)
    assert User.objects.get(pk=lead.user.pk).is_active


@pytest.mark.parametrize("path", ["/site/accounts/", "/p/desk/team/"])
def test_reloading_a_page_of_links_makes_no_more_and_voids_none(path, project, ann, admin):
    def form_on(page):
        once = re.search(r'name="once" value="(\w+)"', page)[1]
        return {"once": once, "do": "link", "user": ann.pk, "role": "viewer", "count": 1}

    form = form_on(admin.get(path).text)
    page, made = admin.post(path, form).text, Link.objects.get()
    assert "shown only once" in admin.post(path, form, follow=True).text
    assert Link.objects.get() == made
    admin.post(path, form_on(page))
    assert Link.objects.latest("pk") != made


def test_a_failed_sign_in_is_logged_with_its_account_and_address_but_no_stray_password(ann, caplog):
    sign_in("wrong", REMOTE_ADDR="192.0.2.7")
    sign_in("ann", name=OLD)
    assert "“ann” from 192.0.2.7" in caplog.text
    assert ("an unknown name from 127.0.0.1" in caplog.text, OLD in caplog.text) == (True, False)
