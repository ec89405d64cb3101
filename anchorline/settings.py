"""Django settings. `docs/settings.md` lists the environment variables that they read."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from anchorline.home import home_folder, stored_secret_key

PACKAGE = Path(__file__).resolve().parent
# The wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
HOME = home_folder()


def _choice(name: str, *allowed: str) -> str:
    """The first is the default."""
    value = os.environ.get(name, "").lower() or allowed[0]
    if value not in allowed:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(allowed)}.")
    return value


def _address(name: str, schemes: tuple[str, ...], path: str, example: str) -> str:
    """`path` is a pattern. The message leaves the value out, since it can hold a password."""
    value = os.environ.get(name, "")
    try:
        parts = urlsplit(value)
        is_sound = parts.scheme in schemes and parts.hostname and parts.port != 0 and re.fullmatch(path, parts.path)
    except ValueError:
        is_sound = False
    if value and not (is_sound and value.startswith(schemes)):
        raise ImproperlyConfigured(f"{name} must look like {example}.")
    return value


DATABASES: dict[str, Any]
if os.environ.get("DATABASE_URL"):
    try:
        DATABASES = {"default": dj_database_url.config(conn_max_age=600, conn_health_checks=True)}
    except ValueError:  # Its message could show the password.
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.") from None
    # Each side gives up in seconds, and not in the system's hours, on a host that has vanished without a word.
    # A worker's could otherwise keep its project locked.
    probes = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}
    options = [f"-c tcp_{x}={probes[x]}" for x in probes] + ["-c jit=off"]  # JIT costs more than it saves.
    patience = probes | {"connect_timeout": 5, "options": " ".join(options)}
    DATABASES["default"]["OPTIONS"] = (
        patience | {"application_name": "anchorline"} | DATABASES["default"].get("OPTIONS", {})
    )
    SECRET_KEY = os.environ.get("ANCHORLINE_SECRET_KEY", "")
    if "postgresql" not in DATABASES["default"]["ENGINE"]:
        raise ImproperlyConfigured("DATABASE_URL must name a PostgreSQL database. Unset it to use SQLite.")
    if len(SECRET_KEY) < 32:
        raise ImproperlyConfigured("With DATABASE_URL, set ANCHORLINE_SECRET_KEY to 32 or more random characters.")
else:
    SECRET_KEY = os.environ.get("ANCHORLINE_SECRET_KEY") or stored_secret_key(HOME)
    if os.environ.get("ANCHORLINE_SECRET_KEY") and len(SECRET_KEY) < 32:
        raise ImproperlyConfigured("ANCHORLINE_SECRET_KEY needs 32 or more random characters. Unset, one is generated.")
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "anchorline.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                # With the usual 4 KB, a page that holds one item of 2 KB has no room for a second.
                "init_command": "PRAGMA page_size=8192; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
                "PRAGMA secure_delete=ON",
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = _address("REDIS_URL", ("redis", "rediss"), "(/[0-9]*)?", "redis://host:6379/0")
CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_timeout": 10, "socket_connect_timeout": 5} if REDIS_URL else {"polling_interval": 0.05}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Installations can share a Redis without taking each other's messages.
CELERY_TASK_DEFAULT_QUEUE = f"anchorline:{DATABASES['default']['NAME']}"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

WEB = ("http", "https")
PUBLIC_URL = _address("ANCHORLINE_URL", WEB, "/*", "https://anchorline.example.org, with no path").rstrip("/")
NETWORK_URL = os.environ.get("ANCHORLINE_NETWORK_URL", "")  # `serve` sets it when it listens on every interface
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *os.environ.get("ANCHORLINE_HOSTS", "").replace(",", " ").split()]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(str(urlsplit(PUBLIC_URL).hostname))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# Cookies ignore ports, so a demo would otherwise sign its visitor out of their own server.
SESSION_COOKIE_NAME = "demo-sessionid" if os.environ.get("ANCHORLINE_IS_DEMO") else "sessionid"
if PUBLIC_URL.startswith("https://"):  # `serve` speaks plain HTTP, so a proxy is in front.
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

EMAIL_HOST = os.environ.get("ANCHORLINE_SMTP_HOST", "")
_security = _choice("ANCHORLINE_SMTP_SECURITY", "starttls", "tls", "none")
_port = os.environ.get("ANCHORLINE_SMTP_PORT") or {"starttls": "587", "tls": "465", "none": "25"}[_security]
if not _port.isdecimal():
    raise ImproperlyConfigured("ANCHORLINE_SMTP_PORT must be a number.")
EMAIL_PORT, EMAIL_USE_TLS, EMAIL_USE_SSL, EMAIL_TIMEOUT = int(_port), _security == "starttls", _security == "tls", 10
EMAIL_HOST_USER = os.environ.get("ANCHORLINE_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("ANCHORLINE_SMTP_PASSWORD", "")
DEFAULT_FROM_EMAIL = os.environ.get("ANCHORLINE_MAIL_FROM") or f"anchorline@{urlsplit(PUBLIC_URL).hostname}"

OIDC_ISSUER = _address("ANCHORLINE_OIDC_ISSUER", WEB, ".*", "https://id.example.org")
OIDC_CLIENT_ID = os.environ.get("ANCHORLINE_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("ANCHORLINE_OIDC_CLIENT_SECRET", "")
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_CLIENT_SECRET):
    raise ImproperlyConfigured("Single sign-on needs ANCHORLINE_OIDC_CLIENT_ID and ANCHORLINE_OIDC_CLIENT_SECRET.")
if OIDC_ISSUER and not OIDC_ISSUER.startswith("https://") and urlsplit(OIDC_ISSUER).hostname not in ALLOWED_HOSTS[:2]:
    raise ImproperlyConfigured("ANCHORLINE_OIDC_ISSUER must start with https://.")
# A link must not be built from a Host header, which whoever asks for it can choose.
if (EMAIL_HOST or OIDC_ISSUER) and not PUBLIC_URL:
    raise ImproperlyConfigured("E-mail and single sign-on need ANCHORLINE_URL, the address that people use.")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "annotation",
    "judges",
    "metrics",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "anchorline.middleware.request_log",
    "anchorline.middleware.page_headers",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "anchorline.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "anchorline.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.contrib.humanize.templatetags.humanize", "django.templatetags.static"],
            "libraries": {
                "figures": "metrics.reports.figures",
                "markdown": "annotation.items.markdown",
                "prices": "judges.connections.prices",
            },
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "annotation.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "annotation.people.sessions.Accounts"]
SESSION_ENGINE = "annotation.people.sessions"
# By name and address together, so that nobody on a LAN can lock a colleague out. Behind a proxy it is by name alone:
# X-Forwarded-For is not read, since a proxy that passed it on unchanged would let a guesser choose a new address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME, AXES_LOCKOUT_TEMPLATE = 10, timedelta(minutes=10), "people/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_CLIENT_STR_CALLABLE = "annotation.people.account.who_tried"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema", "URL_FORMAT_OVERRIDE": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Anchorline",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # The rubric editor has about six for each level.
USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"tidy": {"()": "anchorline.logs.Tidy"}},
    "formatters": {
        "chosen": {
            "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
            "json": {
                "()": "pythonjsonlogger.json.JsonFormatter",
                "fmt": ["levelname", "name", "process", "message"],
                "rename_fields": {"levelname": "level", "name": "logger"},
                "timestamp": "time",
            },
        }[_choice("ANCHORLINE_LOG_FORMAT", "text", "json")]
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": ["tidy"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "anchorline": {"level": _choice("ANCHORLINE_LOG_LEVEL", "warning", "info").upper()},
        "django": {"level": "ERROR"},
        "django.security.csrf": {"level": "WARNING"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # The page says what to set.
    },
}
