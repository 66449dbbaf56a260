"""The web application: the API, the page, and shared headers and error handling."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from elasticsearch import Elasticsearch
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from indexer.cluster.errors import MissingIndex
from indexer.core.errors import IndexerError
from indexer.search import BadRequest
from indexer.search.collection import NotEnriched
from indexer.web.api import routes

STATIC = Path(__file__).with_name("static")
POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
STATUSES = {BadRequest: 400, MissingIndex: 404, NotEnriched: 409}

log = logging.getLogger(__name__)


def create_app(
    client: Elasticsearch, indices: Sequence[str], *, hosts: Sequence[str] = ("*",)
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
    app.include_router(routes(client, list(indices)))
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": POLICY})

    @app.get("/health")
    def health() -> dict[str, str]:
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
