"""Django settings. docs/settings.md describes the GRAPHIUM_* variables."""

import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from graphium_site import environment

environment.check_fetch_switch()

GRAPHIUM_ROOT = environment.data_folder()
GRAPHIUM_USER = environment.user_name()
GRAPHIUM_BASE_URL = environment.base_url()
GRAPHIUM_REPLY_BYTES = environment.number("REPLY_BYTES", 16_000, least=4000)
GRAPHIUM_LOCK_SECONDS = environment.number("LOCK_SECONDS", 20, least=1)
GRAPHIUM_DATABASE_CONNECTIONS = environment.number("DATABASE_CONNECTIONS", 20, least=4)
GRAPHIUM_TRUSTED_PROXIES = environment.names("TRUSTED_PROXIES") or ["127.0.0.1", "::1"]
GRAPHIUM_AGENT_ID = environment.text("AGENT_ID", "default")
GRAPHIUM_OBJECT_DATABASES = environment.names("OBJECT_DATABASES")
GRAPHIUM_FETCH_ALLOWED_HOSTS = environment.names("FETCH_ALLOWED_HOSTS")
GRAPHIUM_EXTRACT_SECONDS = environment.number("EXTRACT_SECONDS", 600, least=1)
GRAPHIUM_JOB_LEASE_SECONDS = environment.number("JOB_LEASE_SECONDS", 30, least=1)
GRAPHIUM_HISTORY_DAYS = environment.number("HISTORY_DAYS", 0, least=0)
GRAPHIUM_EMBEDDING_MODEL = environment.embedding_model(GRAPHIUM_ROOT)
GRAPHIUM_EMBEDDING_API_KEY = environment.text("EMBEDDING_API_KEY")
GRAPHIUM_LLM_BASE_URL = environment.text("LLM_BASE_URL")
GRAPHIUM_LLM_MODEL = environment.text("LLM_MODEL")
GRAPHIUM_LLM_API_KEY = environment.text("LLM_API_KEY")
GRAPHIUM_LLM_TIMEOUT = environment.number("LLM_TIMEOUT", 300, least=1)
GRAPHIUM_LLM_MAX_TOKENS = environment.number("LLM_MAX_TOKENS", 0, least=0)
GRAPHIUM_LLM_CONTEXT_TOKENS = environment.number("LLM_CONTEXT_TOKENS", 32_768, least=4096)
GRAPHIUM_LLM_SOURCE_CHARACTERS = environment.number("LLM_SOURCE_CHARACTERS", 12_000, least=1000)
GRAPHIUM_LLM_REVIEW_HOURS = environment.number("LLM_REVIEW_HOURS", 24, least=0)

SECRET_KEY = environment.secret_key(GRAPHIUM_ROOT)
DATABASES = {"default": environment.database(GRAPHIUM_ROOT, GRAPHIUM_LOCK_SECONDS)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = environment.time_zone()
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ja", "日本語")]

_base = urlsplit(GRAPHIUM_BASE_URL)
ALLOWED_HOSTS = [
    "127.0.0.1",
    "localhost",
    "[::1]",
    *filter(None, [_base.hostname]),
    *environment.names("ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [f"{_base.scheme}://{_base.netloc}"] if _base.netloc else []
# Cookies ignore the port, so other programs on localhost would overwrite Django's usual names.
SESSION_COOKIE_NAME = "graphium_session"
CSRF_COOKIE_NAME = "graphium_csrf"
LANGUAGE_COOKIE_NAME = "graphium_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
if _base.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# A form-encoded note of the largest size takes three times its bytes.
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024

INSTALLED_APPS = [
    "knowledge",
    "mcpbridge",
    "django_q",
    # These two configs leave the admin unloaded until urls.py asks for it, which mcp_serve never does.
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
# An assistant waits for these two commands to start, and they have no use for OAuth and its cryptography. They do
# need it to set up a new database, which would otherwise be upgraded by the very next command.
_is_new = "sqlite" in DATABASES["default"]["ENGINE"] and not Path(DATABASES["default"]["NAME"]).exists()
if _is_new or sys.argv[1:2] not in (["mcp_serve"], ["hook_call"]):
    INSTALLED_APPS.append("oauth2_provider")
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "knowledge.api.errors.errors_as_json",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "knowledge.api.turns.writers_take_turns",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "knowledge.admin.middleware.content_security_policy",
]
ROOT_URLCONF = "graphium_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"graphium": "knowledge.admin.tags"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

OAUTH2_PROVIDER = {
    "OAUTH2_VALIDATOR_CLASS": "knowledge.actions.grants.GrantValidator",
    "SCOPES": {"read": "Read", "write": "Write"},
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ("oauth2_provider.dcr.AllowAllDCRPermission",),
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    "OAUTH2_PROTECTED_RESOURCE_NAME": "Graphium server",
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in (
            *("IMPLICIT_GRANT", "PASSWORD_GRANT", "PKCE_METHOD"),
            *("ACCESS_TOKEN_TRANSPORT", "AUTHZ_RESPONSE_ISS", "TOKEN_STORAGE"),
        )
    },
}
# Programs on the user's own machine are called back over http. Registration refuses it for any other host.
SILENCED_SYSTEM_CHECKS = ["oauth2_provider.W008"]

Q_CLUSTER = {
    "name": "graphium",
    "orm": "default",
    "broker_class": "knowledge.jobs.broker.JobBroker",
    "workers": environment.number("WORKERS", 2, least=1),
    "queue_limit": 1,
    "poll": 0.5,
    "log_level": "WARNING",
    # Attempts, results and recovery belong to our Job rows, so django-q2 keeps no results and retries nothing in time.
    "timeout": 12 * 3600,
    "retry": 13 * 3600,
    "max_attempts": 1,
    "ack_failures": True,
    "save_limit": -1,
    "catch_up": False,
}

MEDIA_ROOT = GRAPHIUM_ROOT / "files"
STORAGES = {
    "default": environment.file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_NUMBER_FILES = 500
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
# The API's docs use django-ninja's own Swagger UI. As an installed app it would be imported at every start.
STATICFILES_DIRS = [Path(str(find_spec("ninja").origin)).with_name("static")]  # type: ignore[union-attr]

UNFOLD = {
    "SITE_TITLE": "Graphium server",
    "SITE_HEADER": "Graphium server",
    "SITE_SYMBOL": "science",
    "SITE_URL": None,
    "SITE_SUBHEADER": "knowledge.admin.navigation.vault_name",
    "SITE_DROPDOWN": "knowledge.admin.navigation.vault_choices",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": f"{STATIC_URL}knowledge/icon.svg"}],
    "SHOW_HISTORY": False,
    "SHOW_LANGUAGES": True,
    "SIDEBAR": {"navigation": "knowledge.admin.navigation.sidebar"},
    "STYLES": [f"{STATIC_URL}knowledge/{name}.css" for name in ("admin", "text", "graph")],
    "SCRIPTS": [f"{STATIC_URL}knowledge/{name}.js" for name in ("forms", "admin", "graph", "access")],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
