"""This server's log-in. OpenID Connect is Streamlit's own, moved in front of every route."""

import json
import socket
from dataclasses import dataclass
from importlib.util import find_spec

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from streamlit import net_util
from streamlit.auth_util import get_cookie_with_chunks, validate_auth_credentials
from streamlit.errors import StreamlitAuthError
from streamlit.url_util import make_url_path
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.server_util import get_cookie_secret, get_url
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from pu_core.errors import InputError
from pu_core.login import LOG_OUT, Check, Login, ProxyCheck, TokenCheck, refusal

_PROVIDER = "default"
_OF_THE_LOG_IN = ("/auth/login", "/oauth2callback", LOG_OUT)


def route(path: str) -> str:
    return make_url_path(st.get_option("server.baseUrlPath"), path)


def login() -> Login | None:
    return Login.for_server(st.get_option("server.address"))


def check() -> Check | None:
    if (chosen := login()) is None:
        return None
    if chosen.way != "oidc":
        return TokenCheck.of_environment() if chosen.way == "token" else ProxyCheck(chosen)
    if not find_spec("authlib"):
        raise InputError('--login oidc needs more packages. Install them with: pip install ".[oidc]"')
    try:
        validate_auth_credentials(_PROVIDER)
    except StreamlitAuthError as error:
        raise InputError(f"{' '.join(str(error).split())} See docs/operating.md.") from error
    return OidcCheck(chosen)


def keep_address_private() -> None:
    """Streamlit would ask a web service for this computer's address, when another site opens a socket."""
    vars(net_util)["get_external_ip"] = lambda: None


def welcome(check: Check) -> str:
    address = st.get_option("server.address")
    url = get_url(socket.gethostname() if address in (None, "0.0.0.0", "::") else address)
    return check.welcome(url) if isinstance(check, TokenCheck) else f"Listening at {url}."


@dataclass(frozen=True)
class OidcCheck:
    login: Login

    async def __call__(self, request: HTTPConnection) -> str | Response:
        if request.scope["path"] in map(route, _OF_THE_LOG_IN):
            return ""

        def verified(name: str) -> bytes | None:
            signed = request.cookies.get(name, "").encode(errors="replace")
            return decode_signed_value(get_cookie_secret(), name, signed)

        claims = json.loads(get_cookie_with_chunks(verified, USER_COOKIE_NAME) or "{}")
        if not claims.get("is_logged_in"):
            is_page = "text/html" in request.headers.get("accept", "")
            return (
                RedirectResponse(generate_login_redirect_url(_PROVIDER), 302)
                if is_page
                else refusal("Log in.")
            )
        # Whoever can choose an address that nobody checks could choose one of the list.
        is_checked = claims.get("email_verified") not in (False, "false")
        return self.login.admit(str((is_checked and claims.get("email")) or claims["sub"]))
