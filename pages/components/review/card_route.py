"""Where the card sends its verdicts. It needs no session, so it answers as soon as a server is back."""

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from pages.components.common import session
from pu_core.errors import InputError
from pu_core.login import USER_HEADER, user_in

PATH = "card"


async def answer(request: Request) -> Response:
    # Another site's page cannot send this header, and one that poses as this host has another name.
    if "x-pu-studio-card" not in request.headers or not is_host_allowed(request.headers.get("host")):
        return PlainTextResponse("Only the dashboard's own pages may ask this.", 403)
    try:
        user = user_in(request.headers.get(USER_HEADER))
        return Response(
            await run_in_threadpool(_reply, await request.body(), user), media_type="application/json"
        )
    except ValidationError:
        return PlainTextResponse("The message was not understood. Load the page again.", 400)
    except InputError as error:
        return PlainTextResponse(error.message, 409)


def _reply(body: bytes, user: str) -> str:
    session.load_libraries()
    return session.workspace_of(user).exchange(body)
