"""A model behind HTTP, for systems that score a case on demand."""

import json
import math
import re
import socket
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import pandas as pd
import uvicorn
from fastapi import FastAPI, Query, Request
from fastapi.responses import JSONResponse, Response
from starlette.concurrency import run_in_threadpool
from starlette.middleware.trustedhost import TrustedHostMiddleware

from pu_core import __version__
from pu_core.data.columns import DATE, NUMBER, as_kind
from pu_core.errors import InputError, listing
from pu_core.explain.reasons.explainers import MOST_REASONS, Surroundings, explainer_for
from pu_core.export.scoring import loyal_column, loyal_in
from pu_core.features.table import TablePreprocessor
from pu_core.files import Json
from pu_core.io.tables.normaliser import read_frame
from pu_core.locations import LOOPBACK
from pu_core.login import TOKEN_VARIABLE, Gate, TokenCheck
from pu_core.preparing.cells import unreadable
from pu_core.preparing.names import match_columns
from pu_core.scorers.model import Model

MOST_BYTES, MOST_RECORDS = 10 * 1024**2, 10_000
_TYPES = {NUMBER: ["number", "string", "null"], DATE: ["string", "null"]}
_ANY = ["string", "number", "boolean", "null"]


class Refusal(Exception):
    def __init__(
        self, status: int, message: str, record: int | None = None, field: str | None = None
    ) -> None:
        place = [each for each in ("body", record, field) if each is not None]
        self.response = JSONResponse({"detail": [{"loc": place, "msg": message}]}, status)


class RecordScorer:
    """Records are read as the rows of a file are, but one that cannot be read is refused."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model.preprocessor, TablePreprocessor):
            raise InputError(
                "Only a model of a table or of texts can score single records. Use `pu-studio score`."
            )
        self.model, self.kinds = model, model.preprocessor.kinds
        self.optional = [
            name for name in (model.id_column, loyal_column(model)) if name and name not in self.kinds
        ]

    def score(self, records: Any, n_reasons: int = 0) -> list[Json]:
        model, values = self.model, self._values(records)
        if not records:
            return []
        cells = self._cells(values)
        scores = model.score_typed(cells)
        columns: dict[str, list[Any]] = {
            "score": scores.tolist(),
            "predicted": (scores >= model.threshold).astype(int).tolist(),
        }
        if (marks := loyal_column(model)) and any(each is not None for each in values[marks]):
            loyal = loyal_in(model, _column(values[marks], ""))
            columns |= {
                "predicted": np.where(loyal, 0, columns["predicted"]).tolist(),
                "loyal": loyal.astype(int).tolist(),
            }
        if n_reasons:
            reasons = explainer_for(model, Surroundings.of(cells)).reasons(cells.index, n_reasons)
            columns["reasons"] = [list(filter(None, row)) for row in reasons.to_numpy().tolist()]
        if model.id_column and any(each is not None for each in values[model.id_column]):
            columns = {model.id_column: values[model.id_column]} | columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _cells(self, values: dict[str, list[Any]]) -> pd.DataFrame:
        """Only texts with digits can be spelled in several ways. Sparing the rest saves most of the time."""
        given = {name: _column(values[name], kind) for name, kind in self.kinds.items()}
        texts = {name: kind for name, kind in self.kinds.items() if given[name].dtype != float}
        unsure = [name for name in texts if _has_digits(values[name])]
        try:
            if read := list(given if self.model.missing_codes else unsure):
                given |= dict(
                    read_frame(pd.DataFrame({name: given[name] for name in read}), self.model.reading)[0]
                )
            typed = {name: as_kind(given[name], kind) for name, kind in texts.items() if kind in _TYPES}
        except InputError as error:
            raise Refusal(422, error.message) from error
        for name, column in typed.items():
            if len(bad := unreadable(given[name], column.to_numpy())):
                message = f"{listing([name])} has {listing(bad[:1])}, which is no {self.kinds[name]}."
                raise Refusal(422, message, int(bad.index[0]), name)
        return pd.DataFrame(given | typed, copy=False)

    def _values(self, records: Any) -> dict[str, list[Any]]:
        if not isinstance(records, list):
            raise Refusal(422, "Send a JSON list of records.")
        if len(records) > MOST_RECORDS:
            raise Refusal(413, f"A request may hold {MOST_RECORDS:,} records, and this has {len(records):,}.")
        values: dict[str, list[Any]] = {name: [] for name in (*self.kinds, *self.optional)}
        spellings: dict[tuple[str, ...], dict[str, str]] = {}
        for number, record in enumerate(records):
            if not isinstance(record, dict):
                raise Refusal(422, "A record is an object, with a value for each column.", number)
            if (found := spellings.get(keys := tuple(record))) is None:
                found = spellings[keys] = self._fields_of(keys, number)
            for name, column in values.items():
                value = record.get(found.get(name))
                if isinstance(value, list | dict) or (isinstance(value, float) and not math.isfinite(value)):
                    raise Refusal(
                        422, f"{listing([name])} takes a text, a finite number or null.", number, name
                    )
                column.append(value)
        return values

    def _fields_of(self, keys: tuple[str, ...], number: int) -> dict[str, str]:
        try:
            found = match_columns([*self.kinds, *self.optional], keys)
        except InputError as error:
            raise Refusal(422, error.message, number) from error
        if lacking := [name for name in self.kinds if name not in found]:
            message = f"The record lacks {listing(lacking, 20)}. Send null for a value that is not known."
            raise Refusal(422, message, number, lacking[0])
        return found

    def schemas(self) -> tuple[Json, Json]:
        """Of a request's body, and of the answer's."""
        fields = {
            name: {"type": _TYPES.get(kind, _ANY), "description": kind} for name, kind in self.kinds.items()
        }
        extra = {name: {"type": _ANY} for name in self.optional}
        record = {"type": "object", "properties": extra | fields, "required": list(fields)}
        said = {"score": {"type": "number"}, "predicted": {"enum": [0, 1]}}
        why = {"reasons": {"type": "array", "items": {"type": "string"}}}
        scored = {"type": "object", "properties": extra | said | why, "required": list(said)}
        return {"type": "array", "items": record, "maxItems": MOST_RECORDS}, {
            "type": "array",
            "items": scored,
        }


def _column(values: list[Any], kind: str) -> pd.Series:
    """JSON's numbers are no text, so no decimal mark of the training file applies to them."""
    if kind == NUMBER and all(each is None or isinstance(each, float) or _is_small(each) for each in values):
        return pd.Series(np.array(values, float))
    return pd.Series(["" if each is None else _as_text(each) for each in values], dtype="str")


def _has_digits(values: list[Any]) -> bool:
    return re.search(r"\d", "".join(map(str, set(values)))) is not None


def _is_small(value: Any) -> bool:
    return isinstance(value, int) and abs(value) < 10**300


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value).encode(errors="replace").decode().strip()


async def _body(request: Request) -> Any:
    too_large = Refusal(413, f"A request may have {MOST_BYTES // 1024**2} MB.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is no JSON: {error}") from error


def scoring_app(model: Model) -> FastAPI:
    scorer = RecordScorer(model)
    asked, answered = ({"content": {"application/json": {"schema": each}}} for each in scorer.schemas())
    # Its pages of documentation would fetch their scripts from another host.
    app = FastAPI(title="PU Studio", version=__version__, docs_url=None, redoc_url=None)

    @app.post("/score", openapi_extra={"requestBody": asked | {"required": True}}, responses={200: answered})
    async def score(request: Request, reasons: Annotated[int, Query(ge=0, le=MOST_REASONS)] = 0) -> Response:
        """Score a list of raw records. With `reasons`, each gets so many."""
        try:
            scored = await run_in_threadpool(scorer.score, await _body(request), reasons)
            return Response(json.dumps(scored), media_type="application/json")
        except Refusal as refusal:
            return refusal.response

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "run_id": model.origin.get("run_id")}

    scorer.score([dict.fromkeys(scorer.kinds)])  # so that the first request does not wait for an encoder
    return app


def serve(model: Model, host: str, port: int, announce: Callable[[str], object]) -> None:
    app, words = scoring_app(model), ""
    if host in LOOPBACK:  # a web page could otherwise pose as this computer
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK, "[::1]"])
    else:
        check = TokenCheck.of_environment()
        app.add_middleware(Gate, check=check)
        words = (
            " Send the header `Authorization: Bearer "
            f"{check.token if check.is_new else '$' + TOKEN_VARIABLE}`."
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} of {host}: {error}. Choose another (--port)."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host
    announce(f"Scoring at http://{name}:{listener.getsockname()[1]}/score.{words}")
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
