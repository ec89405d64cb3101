import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from annotation.errors import Refusal, counted, quoted
from annotation.models import Link, Project, Role, User
from annotation.projects.access import LABELLERS
from annotation.projects.writing import lock, log
from annotation.rounds.actions import leave_rounds
from annotation.text import hashed

LINK_LIFE = timedelta(days=7)
SPENT = "This link has been used, or has expired."


def create_link(
    purpose: str,
    *,
    project: Project | None = None,
    role: str = "",
    user: User | None = None,
    life: timedelta = LINK_LIFE,
) -> str:
    """Return the link's path. It cannot be shown again."""
    secret = secrets.token_urlsafe(24)
    expires_at = timezone.now() + life
    Link.objects.create(
        digest=hashed(secret), purpose=purpose, project=project, role=role, user=user, expires_at=expires_at
    )
    return reverse("link", args=[secret])


def find_link(secret: str) -> Link | None:
    return Link.objects.filter(digest=hashed(secret), expires_at__gt=timezone.now()).first()


@transaction.atomic
def use_link(
    *,
    link: Link,
    user: User | None,
    username: str = "",
    password: str | None = None,
    email: str = "",
    identity: str = "",
) -> User:
    """Do what the link allows, for `user` or else for a new account, and return that account."""
    if user and link.role and user.memberships.filter(project=link.project).exists():
        return user  # A lead who tries out an invitation should not use it up.
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise Refusal(SPENT)
    if user is None:
        admin = link.purpose == Link.Purpose.FIRST_ADMIN
        user = create_account(name=username, password=password, email=email, admin=admin)
        log(None, user, "account", f"Created the {'first administrator' if admin else 'account'} {user}.")
    elif link.purpose == Link.Purpose.PASSWORD:
        drop_other_ways_in(user=user, actor=user)
        set_password(user=user, password=password)
    if identity:
        set_identity(user=user, identity=identity)
    if link.project and link.role:
        set_role(project=link.project, user=user, role=link.role, actor=user)
    return user


@transaction.atomic
def first_admin_link() -> str | None:
    """A link that creates the first administrator, in place of any earlier one. None once there is one."""
    Link.objects.filter(purpose=Link.Purpose.FIRST_ADMIN).delete()
    return None if User.objects.filter(is_superuser=True).exists() else create_link(Link.Purpose.FIRST_ADMIN)


@transaction.atomic
def password_link(user: User, *, actor: User | None = None) -> str:
    if not user.is_active:
        raise Refusal(f"The account {user} is closed. An administrator can reopen it.")
    Link.objects.filter(user=user).delete()
    log(None, actor, "account", f"Made a password link for {user}.")
    return create_link(Link.Purpose.PASSWORD, user=user)


@transaction.atomic
def set_password(*, user: User, password: str | None) -> None:
    Link.objects.filter(user=user).delete()
    user.set_password(password)
    user.save(update_fields=["password"])
    log(None, user, "account", f"{'Set' if password else 'Removed'} the password of {user}.")


def drop_other_ways_in(*, user: User, actor: User | None) -> None:
    """Whoever had the account for a while may have left themselves a token, or connected their own sign-in."""
    if tokens := user.tokens.all().delete()[0]:
        log(None, actor, "token", f"Revoked {counted(tokens, 'token')} of {user}.")
    _drop_identity(user, actor)


@transaction.atomic
def set_address(*, user: User, email: str, password: str) -> None:
    """It asks for the password, since whoever has the address can choose a new one."""
    require_password(user, password)
    Link.objects.filter(user=user).delete()
    User.objects.filter(pk=user.pk).update(email=email)
    log(None, user, "account", f"Changed the e-mail address of {user}.")


@transaction.atomic
def set_identity(*, user: User, identity: str) -> None:
    if User.objects.filter(identity=identity).exclude(pk=user.pk).exists():
        raise Refusal("That sign-in already belongs to another account.")
    User.objects.filter(pk=user.pk).update(identity=identity)
    log(None, user, "account", f"Connected {user} to single sign-on.")


@transaction.atomic
def disconnect_identity(*, user: User, password: str) -> None:
    require_password(user, password)
    _drop_identity(user, user)
    user.set_password(password)  # A new hash ends the other sign-ins, which that identity may have made.
    user.save(update_fields=["password"])


def require_password(user: User, password: str) -> None:
    if not user.check_password(password):
        raise Refusal("That is not your password.")


def _drop_identity(user: User, actor: User | None) -> None:
    if User.objects.filter(pk=user.pk, identity__isnull=False).update(identity=None):
        log(None, actor, "account", f"Disconnected {user} from single sign-on.")


@transaction.atomic
def invite(*, project: Project, role: str, count: int, actor: User) -> list[str]:
    log(project, actor, "invitation", f"Made {counted(count, 'invitation')} for the role {role}.")
    return [create_link(Link.Purpose.INVITATION, project=project, role=role) for _ in range(count)]


@transaction.atomic
def withdraw_invitations(*, project: Project, actor: User) -> None:
    log(project, actor, "invitation", f"Withdrew {counted(project.links.all().delete()[0], 'unused invitation')}.")


def create_account(*, name: str, password: str | None, email: str = "", admin: bool = False) -> User:
    """With no password, the account cannot be signed in to until a password link has been followed."""
    user = User(username=User.normalize_username(name), email=email, is_superuser=admin)
    if User.objects.filter(username__iexact=user.username).exists():
        raise Refusal(f"The name {quoted(name)} is taken.")
    try:
        user.clean_fields(exclude=["password"])
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise Refusal(f"Cannot create the account {quoted(name)}. {' '.join(error.messages)}") from None
    user.set_password(password)
    user.save()
    return user


@transaction.atomic
def set_role(*, project: Project, user: User, role: str | None, actor: User | None) -> None:
    """Add a member, change their role or, with None, remove them. Their labels stay."""
    lock(project)
    if role and not user.is_active:
        raise Refusal(f"The account {user} is closed. An administrator can reopen it.")
    if role != Role.LEAD and project.memberships.filter(user=user, role=Role.LEAD).exists():
        if user == actor:
            raise Refusal("Ask another lead to change your own role.")
        project.links.all().delete()  # A former lead may have kept one, and could let themselves back in.
    if role not in LABELLERS:
        leave_rounds(project, user)
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        project.memberships.update_or_create(user=user, defaults={"role": role})
    did = f"Joined in the role {role}." if user == actor else f"Gave {user} the role {role}."
    log(project, actor, "member", did if role else f"Removed {user}.")


@transaction.atomic
def set_open(*, user: User, is_open: bool, actor: User | None) -> None:
    """A closed account cannot sign in, and leaves its projects. Its labels and its lines in the logs stay."""
    if not is_open:
        set_admin(user=user, is_admin=False, actor=actor)
        Link.objects.filter(user=user).delete()
        drop_other_ways_in(user=user, actor=actor)
        for membership in user.memberships.select_related("project").order_by("project"):
            set_role(project=membership.project, user=user, role=None, actor=actor)
        user.set_unusable_password()  # This also ends its sessions for good, should it be opened again.
    user.is_active = is_open
    user.save(update_fields=["is_active", "password"])
    log(None, actor, "account", f"{'Reopened' if is_open else 'Closed'} the account {user}.")


@transaction.atomic
def set_admin(*, user: User, is_admin: bool, actor: User | None) -> None:
    if user == actor:
        raise Refusal("Ask another administrator to change your own account.")
    if User.objects.filter(pk=user.pk, is_active=True).exclude(is_superuser=is_admin).update(is_superuser=is_admin):
        if not is_admin:
            Link.objects.all().delete()  # They may have kept one, to any project or account.
        log(None, actor, "account", f"{user} is {'now' if is_admin else 'no longer'} an administrator.")
