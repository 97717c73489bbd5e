"""The log-in: middleware that every request and socket passes, and the ways to be let in."""

import hmac
import os
import secrets
from dataclasses import dataclass
from html import escape
from ipaddress import ip_address, ip_network
from typing import Literal, Protocol
from urllib.parse import parse_qs, quote, unquote, urlencode

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pu_core.errors import InputError, listing
from pu_core.locations import LOGIN_VARIABLE, LOOPBACK
from pu_core.records import Record

TOKEN_VARIABLE = "PU_STUDIO_TOKEN"
USER_HEADER = "x-pu-studio-user"  # only the gate sets it
LOG_OUT = "/auth/logout"
_COOKIE_SECONDS = 30 * 86400
_LONGEST_FORM, _OF_THE_FORM = 4096, ("token", "log-in")


class Login(Record):
    """The options of `pu-studio app`. They reach the server through its environment."""

    way: Literal["token", "oidc", "proxy"] = "token"
    users: tuple[str, ...] = ()
    proxies: tuple[str, ...] = ()
    header: str | None = None

    @classmethod
    def for_server(cls, address: str | None) -> "Login | None":
        if given := os.environ.get(LOGIN_VARIABLE):
            return cls.read(given)
        return None if address in LOOPBACK else cls()

    def check(self) -> None:
        if self.way == "oidc" and not self.users:
            raise InputError(
                "--login oidc needs a list of who may enter. Give --allow-user EMAIL or @DOMAIN."
            )
        if self.way == "token" and self.users:
            raise InputError("A token names nobody. --allow-user goes with --login oidc or --login proxy.")
        if self.way != "proxy" and (self.proxies or self.header):
            raise InputError("--proxy and --user-header go with --login proxy.")
        for proxy in self.proxies:
            try:
                is_everyone = ip_network(proxy).prefixlen == 0
            except ValueError as error:
                raise InputError(
                    f"--proxy takes an IP address or a network, not {listing([proxy])}."
                ) from error
            if is_everyone:
                raise InputError(
                    f"With --proxy {proxy}, anyone could claim any name. Give the proxy's address."
                )

    def environment(self) -> dict[str, str]:
        # Otherwise Uvicorn would take a header's word for where a request comes from.
        return {LOGIN_VARIABLE: self.model_dump_json()} | (
            {"FORWARDED_ALLOW_IPS": ""} if self.way == "proxy" else {}
        )

    def admit(self, user: str) -> str | Response:
        """
        >>> [Login(users=("@a.org",)).admit(name) == name for name in ("x@A.org", "x@b.org", "x@ba.org")]
        [True, False, False]
        """
        allowed = {each.lower() for each in self.users}
        if not allowed or allowed & {user.lower(), "".join(user.lower().rpartition("@")[1:])}:
            return user
        other = f' <a href=".{LOG_OUT}">Log in as someone else</a>' if self.way == "oidc" else ""
        return refusal(f"{escape(user)} is not on the list of who may enter.{other}", 403)


class Check(Protocol):
    async def __call__(self, request: HTTPConnection) -> str | Response:
        """The name of whoever may pass, which may be empty; or else the answer that they get."""


@dataclass(frozen=True)
class Gate:
    app: ASGIApp
    check: Check | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            request = Request(scope, receive) if scope["type"] == "http" else HTTPConnection(scope)
            user = await self.check(request) if self.check else ""
            if isinstance(user, Response):
                if scope["type"] == "http":
                    return await user(scope, receive, send)
                return await send({"type": "websocket.close", "code": 1008})
            headers = [each for each in scope["headers"] if each[0] != USER_HEADER.encode()]
            scope = {**scope, "headers": [*headers, (USER_HEADER.encode(), quote(user).encode())]}
        return await self.app(scope, receive, send)


def user_in(header: str | None) -> str:
    return unquote(header or "")


@dataclass(frozen=True, repr=False)
class TokenCheck:
    token: str
    is_new: bool

    @classmethod
    def of_environment(cls) -> "TokenCheck":
        given = os.environ.get(TOKEN_VARIABLE, "").strip()
        return cls(given or secrets.token_urlsafe(24), not given)

    def welcome(self, url: str) -> str:
        """A token that the user chose is not shown."""
        if self.is_new:
            return f"Open this link, and share it only with your team:\n\n  {url}/?token={self.token}\n"
        return f"Open {url}, and enter the token of {TOKEN_VARIABLE}."

    def _derived(self, purpose: str) -> str:
        return hmac.digest(self.token.encode(), purpose.encode(), "sha256").hex()

    async def __call__(self, request: HTTPConnection) -> str | Response:
        # Cookies ignore ports, so two dashboards on one host need two names. None holds the token itself.
        cookie, value = f"pu-studio-{request.scope['server'][1]}", self._derived("cookie")
        given = await _offered_token(request)
        rest = urlencode([each for each in request.query_params.multi_items() if each[0] not in _OF_THE_FORM])
        if given is not None and _is_same(given.strip(), self.token):
            page = quote(request.url.path.rpartition("/")[2], safe="")
            response: Response = RedirectResponse(f"./{page}{'?' * bool(rest)}{rest}", 303)
            is_secure = request.url.scheme == "https"
            response.set_cookie(
                cookie, value, _COOKIE_SECONDS, secure=is_secure, httponly=True, samesite="lax"
            )
            return response
        if request.url.path.endswith(LOG_OUT):
            response = RedirectResponse("../", 303)
            response.delete_cookie(cookie)
            return response
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if _is_same(request.cookies.get(cookie, ""), value) or (
            scheme.lower() == "bearer" and _is_same(bearer, self.token)
        ):
            return ""
        asking = (
            "That is not the token. Try again." if given else "Enter the token, or open the link that has it."
        )
        return refusal(
            f"{asking} Whoever started this dashboard can give it to you.</p>"
            f'<form method="post" action="?log-in&amp;{escape(rest)}">'
            '<input type="password" name="token" aria-label="Token" autofocus> '
            "<button>Log in</button></form><p>"
        )


async def _offered_token(request: HTTPConnection) -> str | None:
    if not isinstance(request, Request):
        return None
    if request.method == "POST" and "log-in" in request.query_params:
        length = request.headers.get("content-length", "")
        is_short = length.isdecimal() and int(length) <= _LONGEST_FORM
        return parse_qs((await request.body()).decode("latin-1")).get("token", [""])[0] if is_short else ""
    return request.query_params.get("token")


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


@dataclass(frozen=True)
class ProxyCheck:
    login: Login

    async def __call__(self, request: HTTPConnection) -> str | Response:
        header, proxies = self.login.header or "X-Forwarded-User", self.login.proxies or ("127.0.0.1", "::1")
        peer = ip_address(request.client.host) if request.client else None
        peer = getattr(peer, "ipv4_mapped", None) or peer
        if peer is None or not any(peer in ip_network(each) for each in proxies):
            return refusal("This dashboard answers only through its proxy.", 403)
        names = request.headers.getlist(header)
        if len(names) != 1 or not names[0].strip():
            return refusal(f"The proxy did not say who you are, in one header {escape(header)}.")
        return self.login.admit(names[0].encode("latin-1").decode(errors="replace").strip())


def refusal(html: str, status: int = 401) -> Response:
    style = "font: 17px/1.5 system-ui, sans-serif; max-width: 26rem; margin: 18vh auto; padding: 1rem"
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        "<title>PU Studio</title>"
        '<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">'
        "<style>input, button { font: inherit; padding: .4rem .7rem; }</style>"
        f'<main style="{style}"><h1>PU Studio</h1><p>{html}</p></main></html>',
        status,
        {"Cache-Control": "no-store"},
    )
