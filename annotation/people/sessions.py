"""Django's sessions and accounts, read with prepared queries: every request starts with these two."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.db.models.functions import Now

from annotation.models import User
from annotation.prepared import prepared
from annotation.text import storable


@prepared
def _live_session(key: str) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=Now()).values_list("session_data", flat=True)


@prepared
def _active_user(pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, object]:
        if found := _live_session(storable(self.session_key or "")):
            return self.decode(found[0])
        self._session_key = None  # A key that is not known is never taken over.
        return {}


class Accounts(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(user_id)), None)
