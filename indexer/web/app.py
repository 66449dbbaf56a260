"""The web application: the API, the page, and shared headers and error handling."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from elasticsearch import Elasticsearch
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from indexer.cluster.errors import MissingIndex
from indexer.core.errors import IndexerError
from indexer.search import BadRequest, OwnFields
from indexer.search.collection import NotEnriched
from indexer.search.model import NoSuchDocument
from indexer.web.api import routes

STATIC = Path(__file__).with_name("static")
POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
STATUSES = {BadRequest: 400, MissingIndex: 404, NoSuchDocument: 404, NotEnriched: 409}

log = logging.getLogger(__name__)


def create_app(
    client: Elasticsearch,
    indices: Sequence[str],
    *,
    hosts: Sequence[str] = ("*",),
    own: OwnFields | None = None,
    timeout: float = 5,
) -> FastAPI:
    """Serve `indices` and no others, to requests whose Host header is among `hosts`."""
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="keyphrase-indexer",
        version=version("keyphrase-indexer"),
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    impatient = client.options(request_timeout=timeout, retry_on_timeout=False)
    app.include_router(routes(impatient, list(indices), own or OwnFields()))
    html = (STATIC / "index.html").read_text("utf-8").replace("{timeout}", f"{timeout:g}")
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(html, headers={"Content-Security-Policy": POLICY})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers while this process serves, whatever the state of the search server."""
        return {"status": "ok"}

    @app.exception_handler(IndexerError)
    def failed(_: Request, error: IndexerError) -> JSONResponse:
        if status := STATUSES.get(type(error)):
            return JSONResponse({"detail": str(error)}, status)
        # The cause can name the cluster's hosts and accounts, so visitors must not see it.
        log.error("A search failed: %s", error)
        detail = "The search server is not available. The log of `indexer serve` says why."
        return JSONResponse({"detail": detail}, 503)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        return JSONResponse({"detail": " ".join(faults)}, 400)

    return app
