"""Where a database is. Its password travels beside its address, and is never part of what is stored."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote

from pu_core.errors import InputError

PASSWORD_VARIABLE = "PU_STUDIO_DB_PASSWORD"
_URL = r"[A-Za-z][\w+]+://"
_SECRET_OPTION = re.compile("pass|pwd|secret|token|key$|odbc_connect", re.IGNORECASE)


def is_url(text: str) -> bool:
    return bool(re.match(_URL, text.strip()))


def without_passwords(text: str) -> str:
    """For any message that may quote what the user typed.

    >>> without_passwords("No file postgresql:/ann:p@ss@host/shop, or x://h/d?a=1&password=abc")
    'No file postgresql:/ann:***@host/shop, or x://h/d?a=1&password=***'
    """
    text = re.sub(r"(\w\w:/{1,2}[^\s:/@]*):\S*@", r"\1:***@", text)
    return re.sub(r"(?i)([?&]\w*(?:password|pwd)=)[^&\s]*", r"\1***", text)


@dataclass(frozen=True)
class Query:
    """A table of a database, or the result of some SQL on it. This is what a data set stores."""

    database: str  # a file's full path, or a URL without its password
    table: str | None = None
    sql: str | None = None

    @property
    def is_server(self) -> bool:
        return is_url(self.database)

    @property
    def place(self) -> str:
        """The database, for messages."""
        return self.database.partition("?")[0] if self.is_server else Path(self.database).name

    @property
    def name(self) -> str:
        return self.table or f"A query of {self.place.rpartition('/')[2]}"


@dataclass(frozen=True)
class Request:
    """A query with the secrets that open its database. It lives only in memory."""

    query: Query
    password: str | None = field(default=None, repr=False)
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # the URL's other secrets

    @classmethod
    def of(cls, address: str, table: str | None = None, sql: str | None = None) -> Self:
        """From a file's path, or a SQLAlchemy URL."""
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError

        if not is_url(address):
            return cls(Query(str(Path(os.path.expanduser(address)).absolute()), table, sql))  # noqa: PTH111
        try:
            url = make_url(_with_quoted_password(address.strip()))
        except (ArgumentError, ValueError):
            raise InputError(
                "Cannot read the database's URL. Write it like postgresql://user@host:5432/name."
            ) from None
        if url.get_backend_name() in ("sqlite", "duckdb"):
            return cls.of(url.database or "", table, sql)
        secrets = {key: str(value) for key, value in url.query.items() if _SECRET_OPTION.search(key)}
        public = url._replace(password=None).difference_update_query(secrets).render_as_string()
        password = secrets.pop("password", url.password)
        return cls(Query(public, table, sql), password, tuple(secrets.items()))

    def asking(self, text: str) -> "Request":
        """Another query of the same database, or another of its tables."""
        is_sql = re.match(r"(?is)\s*(?:\(|--|/\*|(?:select|with|from|values)\s)", text)
        query = Query(self.query.database, None if is_sql else text.strip(), text if is_sql else None)
        return Request(query, self.password, self.options)

    @property
    def secret(self) -> str | None:
        return self.password or os.environ.get(PASSWORD_VARIABLE) or None

    def scrubbed(self, text: str) -> str:
        for secret in filter(None, [self.secret, *(value for _, value in self.options)]):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return without_passwords(text)


def _with_quoted_password(url: str) -> str:
    """SQLAlchemy ends a password at its first @, and would take the rest of it for the host."""
    match = re.fullmatch(rf"({_URL}[^:/@]*:)([^@]*@[^?]*)(@[^@?]*(?:\?.*)?)", url)
    return match[1] + quote(match[2], safe="%") + match[3] if match else url
