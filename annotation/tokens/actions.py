import secrets

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.errors import Refusal, quoted
from annotation.models import Token, User
from annotation.projects.writing import log
from annotation.text import hashed, storable

PREFIX = "anchorline_"  # so that a scanner can find one that has leaked


@transaction.atomic
def create_token(*, user: User, name: str, actor: User | None) -> str:
    """Return its secret, which cannot be shown again."""
    name, secret = storable(name.strip()), PREFIX + secrets.token_urlsafe(32)
    if not 0 < len(name) <= 60:
        raise Refusal("A token needs a name of at most 60 characters.")
    try:
        user.tokens.create(name=name, digest=hashed(secret))
    except IntegrityError:
        raise Refusal(f"{user} already has a token named {quoted(name)}.") from None
    log(None, actor, "token", f"Made the token {quoted(name)} for {user}.")
    return secret


@transaction.atomic
def revoke_token(*, user: User, name: str, actor: User | None) -> None:
    if not user.tokens.filter(name=storable(name)).delete()[0]:
        raise Refusal(f"{user} has no token named {quoted(name)}.")
    log(None, actor, "token", f"Revoked the token {quoted(name)} of {user}.")


def owner_of(secret: str) -> User | None:
    token = Token.objects.filter(digest=hashed(secret), user__is_active=True).select_related("user").first()
    if token and token.used_on != (today := timezone.now().date()):
        Token.objects.filter(pk=token.pk).update(used_on=today)
    return token.user if token else None
