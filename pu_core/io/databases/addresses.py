"""Where a database is. Its secrets travel beside its address, and are never part of what is stored."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import quote

from pu_core.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL

PASSWORD_VARIABLE = "PU_STUDIO_DB_PASSWORD"
_URL = r"[A-Za-z][\w+]+://"
_WITHHELD = "withheld"  # in a stored URL, it stands for the options that are not stored
_SERVER_OPTIONS = {"host", "hostaddr", "port", "service", "unix_socket", "read_default_file", _WITHHELD}
# Any other option may hold a secret. Those of TLS are switches, or the paths of files.
_HARMLESS_OPTIONS = _SERVER_OPTIONS | {
    *("user", "dbname", "database", "schema", "catalog", "warehouse", "role", "service_name", "driver"),
    *("application_name", "charset", "collation", "client_encoding", "target_session_attrs", "passfile"),
    *("connect_timeout", "read_timeout", "write_timeout", "read_default_group"),
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "sslcrl", "channel_binding", "gssencmode"),
    *("ssl_ca", "ssl_cert", "ssl_key", "ssl_check_hostname", "ssl_verify_cert", "ssl_verify_identity"),
    *("encrypt", "trustservercertificate", "trusted_connection"),
}
_PASSWORD_PAIR = r"""(?i)((?:pass(?:word|wd)?|pwd|secret|token)\s*=\s*)(\{.*?\}|'.*?'|".*?"|[^;&\s]+)"""
_ORACLE_LOGIN = r"^([\w$#]+/)([^/\s]+)(?=@)"  # user/password@host
_CONNECTION_STRING = (
    r"(?i)jdbc:|(?:\w+(?: \w+)?\s*=.*[;\s])?"
    r"(?:host|server|data source|dsn|driver|dbname|database|user|uid|password|pwd)\s*="
)


def is_url(text: str) -> bool:
    return bool(re.match(_URL, text.strip()))


def refuse_connection_string(text: str) -> None:
    """Taken for a path, it would be quoted in a message, with its secrets."""
    looks_so = re.match(_CONNECTION_STRING, text.strip()) or re.match(_ORACLE_LOGIN, text.strip())
    if looks_so and not os.path.exists(text):  # noqa: PTH110 (Path's fails on long text)
        raise InputError(
            "An address names no file, and looks like a driver's connection string. Give a file's path, or "
            "a URL like postgresql://user@host:5432/name."
        )


def without_passwords(text: str) -> str:
    """For any message that may quote what the user typed.

    >>> without_passwords("No file postgresql:/ann:p@ss@host/shop, or x://h/d?port=1&sas=abc")
    'No file postgresql:/ann:***@host/shop, or x://h/d?port=1&sas=***'
    >>> without_passwords("Unknown: UID=ann;PWD={a;b}")
    'Unknown: UID=ann;PWD=***'
    """

    def option(match: re.Match[str]) -> str:
        return match[0] if match[1].lower() in _HARMLESS_OPTIONS else f"{match[1]}=***"

    text = re.sub(r"(\w\w:/{1,2}[^\s:/@]*):\S*@", r"\1:***@", text)
    return re.sub(r"(?<=[?&])([\w.-]+)=[^&\s]*", option, re.sub(_PASSWORD_PAIR, r"\1***", text))


@dataclass(frozen=True)
class Query:
    """A table of a database, or the result of some SQL on it. This is what a data set stores."""

    database: str  # a file's full path, or a URL without its secrets
    table: str | None = None
    sql: str | None = None

    @property
    def is_server(self) -> bool:
        return is_url(self.database)

    @property
    def server(self) -> tuple[object, ...] | None:
        """Equal for the databases of one server; None for a file."""
        if not self.is_server:
            return None
        url = _parsed(self.database)
        options = sorted(each for each in url.query.items() if each[0].lower() in _SERVER_OPTIONS)
        return (url.host, url.port or url.get_backend_name(), *options)

    def shares_database(self, other: "Query") -> bool:
        if self.is_server and other.is_server:
            names = {_parsed(each.database).database for each in (self, other)}
            return self.server == other.server and len(names) == 1
        paths = Path(self.database), Path(other.database)
        return all(map(os.path.exists, paths)) and paths[0].samefile(paths[1])

    @property
    def place(self) -> str:
        """The database, for messages."""
        return self.database.partition("?")[0] if self.is_server else Path(self.database).name

    @property
    def name(self) -> str:
        return self.table or f"A query of {self.place.rpartition('/')[2] or self.place}"


@dataclass(frozen=True)
class Request:
    """A query with the secrets that open its database. It lives only in memory."""

    query: Query
    password: str | None = field(default=None, repr=False)
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # those that are not stored

    @classmethod
    def of(cls, address: str, table: str | None = None, sql: str | None = None) -> Self:
        """From a file's path, or a SQLAlchemy URL."""
        if not is_url(address):
            refuse_connection_string(address)
            return cls(Query(str(Path(os.path.expanduser(address)).absolute()), table, sql))  # noqa: PTH111
        url = _parsed(_with_quoted_password(address.strip()))
        if url.get_backend_name() in ("sqlite", "duckdb"):
            return cls.of(url.database or "", table, sql)
        if _has_misplaced_secret(url):
            raise _unreadable()
        pairs = [(key, value) for key, values in url.normalized_query.items() for value in values]
        secrets = [(key, value) for key, value in pairs if key.lower() not in _HARMLESS_OPTIONS]
        public = url._replace(password=None).difference_update_query([key for key, _ in secrets])
        options = tuple(each for each in secrets if each[0] != "password")
        if options and _WITHHELD not in public.query:
            public = public.update_query_dict({_WITHHELD: _fingerprint(options)})
        password = dict(secrets).get("password", url.password)
        return cls(Query(public.render_as_string(), table, sql), password, options)

    def asking(self, text: str) -> "Request":
        """Another query of the same database, or another of its tables."""
        is_sql = re.match(r"(?is)\s*(?:\(|--|/\*|(?:select|with|from|values)\s)", text)
        query = Query(self.query.database, None if is_sql else text.strip(), text if is_sql else None)
        return replace(self, query=query)

    def with_variable(self, data: Query | None, others: Iterable[Query] = ()) -> Self:
        """With the variable's password, if this is the server of the main table, `data`.

        If that is a file, the password can be meant only for a server that is alone among the `others`.
        """
        servers = {data.server} if data and data.is_server else {each.server for each in others} - {None}
        if self.password or servers != {self.query.server}:
            return self
        return replace(self, password=os.environ.get(PASSWORD_VARIABLE) or None)

    @property
    def lacks_options(self) -> bool:
        """Without them, the URL could lead to another database, or to this one unencrypted."""
        return self.query.is_server and _WITHHELD in _parsed(self.query.database).query and not self.options

    @property
    def url(self) -> "URL":
        """The server's address, with its secrets."""
        if self.lacks_options:
            raise InputError(
                f"The URL of {self.query.place} had options that may be secret, and so were not stored. Give "
                "the whole URL again."
            )
        url = _parsed(self.query.database).difference_update_query([_WITHHELD])
        return url.update_query_pairs(self.options).set(password=self.password)

    def scrubbed(self, text: str) -> str:
        values = [value for _, value in self.options]
        inner = [
            secret.strip("{}'\"")
            for value in values
            for pattern in (_PASSWORD_PAIR, _ORACLE_LOGIN)
            for _, secret in re.findall(pattern, value)
        ]
        for secret in filter(None, [*values, *inner, self.password]):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return without_passwords(text)


def _parsed(address: str) -> "URL":
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        return make_url(address)
    except (ArgumentError, ValueError):
        raise _unreadable() from None


def _unreadable() -> InputError:
    return InputError("Cannot read the database's URL. Write it like postgresql://user@host:5432/name.")


def _has_misplaced_secret(url: "URL") -> bool:
    """As in x://host/name;PWD=… or x://user/password@host. Oracle's hosts in brackets have = in them."""
    host = "" if (url.host or "").startswith("(") else url.host
    return bool(re.search("[=@]", f"{host} {url.database}")) or "=" in (url.username or "")


def _fingerprint(options: Iterable[tuple[str, str]]) -> str:
    """Tells two URLs apart. Passwords are left out: they change, and guesses could be tried against it."""
    kept = sorted(
        re.sub(_PASSWORD_PAIR, r"\1", f"{key}={re.sub(_ORACLE_LOGIN, '', value)}")
        for key, value in options
        if not re.search(r"(?i)(?:pass\w*|pwd|secret|token)$", key)
    )
    return hashlib.pbkdf2_hmac("sha256", repr(kept).encode(), b"pu-studio", 100_000, 4).hex()


def _with_quoted_password(url: str) -> str:
    """SQLAlchemy ends a password at its first @, and would take the rest of it for the host."""
    match = re.fullmatch(rf"({_URL}[^:/@]*:)([^@]*@[^?]*)(@[^@?]*(?:\?.*)?)", url)
    return match[1] + quote(match[2], safe="%") + match[3] if match else url
