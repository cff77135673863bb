"""Settings. docs/operations.md lists the environment variables. Importing this writes nothing."""

import re
from datetime import timedelta
from importlib.resources import files
from logging import LogRecord
from pathlib import Path
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP
from django.utils.functional import SimpleLazyObject, lazystr

from fissura import stacks
from fissura.home import secret_key

env = environ.Env()

HOME: Path = (
    Path(env.str("FISSURA_HOME", "") or platformdirs.user_data_dir("fissura"))
    .expanduser()
    .resolve()
)
FRONTEND = Path(str(files("frontend")))
PUBLIC_URL: str = env.str("FISSURA_URL", "").strip().rstrip("/").lower()
if PUBLIC_URL and not re.match(r"https?://[^/\s]", PUBLIC_URL):
    raise ImproperlyConfigured("FISSURA_URL should look like https://fissura.example.org.")

SECRET_KEY = lazystr(SimpleLazyObject(secret_key))
DEBUG = env.bool("FISSURA_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += re.findall(r"[^\s,;]+", env.str("FISSURA_ALLOWED_HOSTS", ""))
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")  # `see_past_proxies` sets it.
    SECURE_SSL_HOST, SECURE_REDIRECT_EXEMPT = urlsplit(PUBLIC_URL).netloc, ["^healthz$"]
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 365 * 86400, True
    # Only a domain's owner should ask browsers to preload it, which takes months to undo.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
if not (_proxies := env.str("FISSURA_PROXIES", "") or "0").isdecimal():
    raise ImproperlyConfigured("FISSURA_PROXIES is how many proxies a request passes, such as 1.")
PROXIES = int(_proxies)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.forms",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "fissura.accounts",
    "fissura.audit",
    "fissura.files",
    "fissura.jobs",
    "fissura.workers",
    "fissura.site",
    "labelling",
    "inference.registry",
    "inference.library",
    "inference.surveys",
    "inference.surveys.decks",
]
MIDDLEWARE = [
    "fissura.accounts.proxies.see_past_proxies",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "fissura.limits.RefuseOddRequests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "fissura.accounts.access.DenyByDefault",
    "django.middleware.csrf.CsrfViewMiddleware",  # It reads the body, so it comes after the roles.
    "fissura.audit.recording.RecordChanges",
    "fissura.refusals.ShowRefusals",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "fissura.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.contrib.humanize.templatetags.humanize", "fissura.templating"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "fissura.templating.FormRenderer"
STATIC_URL = "/static/"
STATIC_ROOT = FRONTEND / "static"
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES = {"default": stacks.database(env.str("DATABASE_URL", ""), HOME)}
OBJECT_STORE: str = env.str("FISSURA_STORAGE_URL", "")
STORAGES = stacks.storages(OBJECT_STORE, HOME)
try:
    CACHE_BYTES = float(env.str("FISSURA_CACHE_GB", "").replace(",", ".") or 20) * 1e9
except ValueError:
    raise ImproperlyConfigured("FISSURA_CACHE_GB is a number of gigabytes, such as 20.") from None
FILE_UPLOAD_PERMISSIONS = 0o600
MAX_REQUEST_BYTES = 501 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 200  # Each is held open, and macOS allows a process 256.

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
SESSION_ENGINE = "fissura.accounts.sessions"
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "fissura_session", "fissura_csrf"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "fissura.accounts.access.attempted_username"
AXES_CLIENT_IP_CALLABLE = "fissura.accounts.proxies.throttled_address"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True  # The audit trail has sign-ins, and can anonymise them.
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
PASSWORD_RESET_TIMEOUT = 2 * 3600
AUDIT_WORDING = "fissura.site.wording.WORDING"
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],  # Plotly writes styles into the page.
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

SENDS_EMAIL = bool(_email_url := env.str("FISSURA_EMAIL_URL", ""))
if SENDS_EMAIL and not PUBLIC_URL:
    raise ImproperlyConfigured("FISSURA_EMAIL_URL needs FISSURA_URL, for the links in the mails.")
if SENDS_EMAIL:
    MAILERS = {"default": stacks.mailer(_email_url)}
DEFAULT_FROM_EMAIL = env.str("FISSURA_EMAIL_FROM", f"fissura@{urlsplit(PUBLIC_URL).hostname}")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "fissura.accounts.authentication.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["fissura.accounts.access.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Fissura",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
}

USES_REDIS = bool(_broker_url := env.str("FISSURA_BROKER_URL", ""))
vars().update(stacks.broker(_broker_url, HOME))
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_ACKS_LATE = True  # A busy worker then takes no message that an idle one should get.
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1


def _is_a_fault(record: LogRecord) -> bool:
    """The health check answers 503 while Fissura starts."""
    return getattr(record, "status_code", None) != 503


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "filters": {"not_health": {"()": "django.utils.log.CallbackFilter", "callback": _is_a_fault}},
    "loggers": {"django.request": {"level": "ERROR", "filters": ["not_health"]}},
}
