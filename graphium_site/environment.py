"""Reading GRAPHIUM_* variables. An empty one counts as unset, and a bad one stops the program with its name."""

import getpass
import os
import re
import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dj_database_url
import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from graphium_site.launching import command_line
from knowledge.extract.addresses import FETCH_VALUES
from knowledge.text.graphium_app.recognition import is_app_vault, is_bundle


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"GRAPHIUM_{name}", "").strip() or default


def names(name: str) -> list[str]:
    return [part.strip() for part in text(name).split(",") if part.strip()]


def number(name: str, default: int, *, least: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"GRAPHIUM_{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_fetch_switch() -> None:
    if (value := text("FETCH", "on")).lower() not in FETCH_VALUES:
        raise ImproperlyConfigured(f"GRAPHIUM_FETCH must be on or off, not {value!r}.")


def data_folder() -> Path:
    root = Path(text("ROOT") or platformdirs.user_data_dir("graphium-server", appauthor=False))
    try:
        root = root.expanduser().resolve()
        # The app's own server reads this variable too, and the settings go on to write into the folder.
        if is_app_vault(root) or is_bundle(root):
            raise ImproperlyConfigured(
                f"GRAPHIUM_ROOT: {root} holds the Graphium app's files, and nothing there was changed. Unset"
                f" it or set it to another folder, then run: graphium import_notes {command_line([str(root)])}"
            )
        if not root.is_dir():
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A mistyped path must not pass for a vault that lost its notes.
            print(f"Created a new data folder: {root}", file=sys.stderr)
    except (OSError, RuntimeError) as error:
        raise ImproperlyConfigured(f"GRAPHIUM_ROOT: cannot use {root} as the data folder: {error}") from error
    return root


def secret_key(root: Path) -> str:
    if key := text("SECRET_KEY"):
        return key
    file = root / "secret_key"
    try:
        with FileLock(root / "setup.lock"):
            if not file.exists() or not file.stat().st_size:
                file.touch(mode=0o600)
                file.write_text(secrets.token_urlsafe(50), encoding="utf-8")
            return file.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise ImproperlyConfigured(f"GRAPHIUM_ROOT: cannot write in {root}: {error.strerror}") from error


def database(root: Path, lock_seconds: int) -> dict[str, Any]:
    url = text("DATABASE_URL")
    if not url:
        return {
            "ENGINE": "graphium_site.sqlite",
            "NAME": str(root / "graphium.sqlite3"),
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": lock_seconds,
                # A purge must not leave its text in free pages.
                "init_command": "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            },
        }
    # The URL holds a password, so it is never echoed.
    problem = ImproperlyConfigured("GRAPHIUM_DATABASE_URL must look like postgres://user:password@host:5432/name.")
    if not url.startswith(("postgres://", "postgresql://")):
        raise problem
    try:
        config = dict(dj_database_url.parse(url))
    except ValueError:
        raise problem from None
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise ImproperlyConfigured(
            "GRAPHIUM_DATABASE_URL: Postgres's client library, libpq, is not installed. Install it or psycopg-binary."
        ) from None
    # A job worker would otherwise connect anew each time that it looks at its queue.
    config |= {"ENGINE": "graphium_site.postgresql", "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    options: Any = config.setdefault("OPTIONS", {})
    options.setdefault("connect_timeout", 10)
    return config


def embedding_model(root: Path) -> str:
    """`setup` keeps its choice in the data folder, so that every process uses the same model."""
    chosen = root / "embedding_model"
    kept = chosen.read_text(encoding="utf-8-sig").strip() if chosen.is_file() else ""
    return text("EMBEDDING_MODEL", kept or "Xenova/all-MiniLM-L6-v2")


def base_url() -> str:
    url = text("BASE_URL").rstrip("/")
    if url and not re.fullmatch(r"https?://[^/\s?#@]+", url):
        raise ImproperlyConfigured(f"GRAPHIUM_BASE_URL must look like https://notes.example.org, with no path: {url!r}")
    return url


def file_storage() -> dict[str, Any]:
    place = text("FILES")
    if not place.startswith("s3://"):
        folder = {"location": Path(place).expanduser().resolve()} if place else {}
        return {"BACKEND": "knowledge.models.files.HashedFileStorage", "OPTIONS": folder}
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured("GRAPHIUM_FILES names an S3 bucket, which needs the extra: pip install '.[s3]'")
    bucket, _, prefix = place.removeprefix("s3://").partition("/")
    given = {
        option: text(f"S3_{option.upper()}") for option in ("endpoint_url", "region_name", "access_key", "secret_key")
    }
    options = {"bucket_name": bucket, "location": prefix.strip("/"), "max_memory_size": 2**23}
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": options | {key: one for key, one in given.items() if one},
    }


def time_zone() -> str:
    if chosen := text("TIME_ZONE"):
        try:
            return ZoneInfo(chosen).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ImproperlyConfigured(f"GRAPHIUM_TIME_ZONE: {chosen!r} is no zone name like Asia/Tokyo.") from None
    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return "UTC"


def user_name() -> str:
    try:
        return text("USER") or getpass.getuser()
    except (KeyError, OSError, ImportError):
        return "owner"
