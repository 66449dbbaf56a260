"""One official client for Elasticsearch and OpenSearch, and its errors in plain words."""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from elastic_transport import HttpHeaders, TransportError, Urllib3HttpNode
from elasticsearch import (
    ApiError,
    ConnectionError,
    ConnectionTimeout,
    Elasticsearch,
    ElasticsearchWarning,
    JsonSerializer,
    SSLError,
)

from indexer.core import config
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.printing import printable

PRODUCT_HEADER = "x-elastic-product"


class MissingIndex(IndexerError):
    """The index does not exist, or no longer does."""


class Answer(dict[str, Any]):
    """A parsed response that also keeps its bytes, so that long decimals can be read exactly."""

    raw: bytes


class KeepingSerializer(JsonSerializer):
    def loads(self, data: bytes) -> Any:
        parsed = super().loads(data)
        if isinstance(parsed, dict):
            parsed = Answer(parsed)
            parsed.raw = data
        return parsed


class OpenSearchNode(Urllib3HttpNode):
    """A connection that sends plain JSON and adds the product header that OpenSearch lacks."""

    def perform_request(self, method: str, target: str, *args: Any, **options: Any) -> Any:
        headers = options["headers"] = HttpHeaders(options.get("headers") or {})
        for name in ("accept", "content-type"):
            if name in headers:
                headers[name] = headers[name].replace("vnd.elasticsearch+", "").partition(";")[0]
        response = super().perform_request(method, target, *args, **options)
        response.meta.headers[PRODUCT_HEADER] = "Elasticsearch"
        return response


def connect(server: config.Server | None = None) -> Elasticsearch:
    """A client for `server`, by default the environment's, known to be reachable."""
    server = server or config.server()
    # Deprecation notices would be about the user's own mappings and settings, so hide them.
    warnings.filterwarnings("ignore", category=ElasticsearchWarning)
    client = _client(server, Urllib3HttpNode)
    address = client.transport.node_pool.get().base_url
    with server_errors(address=address):
        # The transport skips the product check, which OpenSearch would fail.
        meta, body = client.transport.perform_request(
            "GET", "/", headers=_authorization(server), request_timeout=10, max_retries=1
        )
    if meta.status not in (200, 403, 404):
        raise explain(meta.status, body)
    if PRODUCT_HEADER in meta.headers:
        return client
    client.close()
    version = body.get("version") if isinstance(body, dict) else None
    # An account that may only search cannot read the version; Elasticsearch still sent its header.
    if meta.status == 403 or (isinstance(version, dict) and version.get("distribution")):
        return _client(server, OpenSearchNode)
    raise IndexerError(f"{address} is not Elasticsearch 8 or later, nor OpenSearch: check the URL.")


def _client(server: config.Server, node_class: type[Urllib3HttpNode]) -> Elasticsearch:
    options: dict[str, Any] = {"cloud_id": server.cloud_id, "serializer": KeepingSerializer()}
    if server.ca_file:
        if not Path(server.ca_file).exists():
            raise IndexerError(f"INDEXER_CA_FILE names {server.ca_file}, which does not exist.")
        options["ca_certs"] = server.ca_file
    try:
        if server.url:
            options["hosts"] = [_with_port(url.strip()) for url in server.url.split(",")]
        return Elasticsearch(
            **options, headers=_authorization(server), node_class=node_class, request_timeout=60
        )
    except ValueError as error:
        # The library's own message could quote a password.
        if "TLS" in str(error):
            raise IndexerError("INDEXER_CA_FILE needs an https:// address: unset it.") from None
        raise IndexerError(
            "INDEXER_CLOUD_ID is malformed: copy it again from the deployment's page."
            if server.cloud_id
            else "INDEXER_URL is malformed: it should look like https://host:9200."
        ) from None


def _with_port(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.path:
        raise ValueError
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{host}:{port}{parts.path}"


def _authorization(server: config.Server) -> HttpHeaders:
    inline = urlsplit((server.url or "").partition(",")[0])
    username = server.username or unquote(inline.username or "")
    password = server.password or unquote(inline.password or "")
    if server.api_key:
        # Kibana shows a key both encoded and as id:secret.
        key = server.api_key.strip()
        value = "ApiKey " + (b64encode(key.encode()).decode() if ":" in key else key)
    elif username:
        value = "Basic " + b64encode(f"{username}:{password}".encode()).decode()
    else:
        return HttpHeaders()
    if not (value.isascii() and value.isprintable()):
        raise IndexerError("INDEXER_API_KEY holds characters that no key has: copy it again.")
    return HttpHeaders({"authorization": value})


@contextmanager
def server_errors(*, address: str = "") -> Iterator[None]:
    """Turn the client's errors into `IndexerError`. Also a decorator: `@server_errors()`."""
    where = f"the search server at {address}" if address else "the search server"
    try:
        yield
    except ApiError as error:
        raise explain(error.status_code, error.body) from error
    except SSLError as error:
        raise IndexerError(
            f"TLS with {where} failed ({_first_cause(error)}). "
            "If it has its own certificate authority, set INDEXER_CA_FILE."
        ) from error
    except ConnectionTimeout as error:
        raise Unavailable(f"No answer in time from {where}: check its load and URL.") from error
    except ConnectionError as error:
        raise Unavailable(
            f"Cannot reach {where} ({_first_cause(error)}): "
            "check that it runs and that INDEXER_URL is right, http or https included."
        ) from error
    except TransportError as error:
        raise Unavailable(f"Unreadable answer from {where}: check INDEXER_URL.") from error


def explain(status: int, body: object) -> IndexerError:
    """The error for a failed request, or for one failed item of a bulk request."""
    error = body.get("error") if isinstance(body, Mapping) else None
    kind = error.get("type") if isinstance(error, Mapping) else None
    reason = reason_of(error) or f"HTTP {status}"
    if status == 401:
        return IndexerError(
            "The search server refused the credentials (401): "
            "check INDEXER_API_KEY, or INDEXER_USERNAME and INDEXER_PASSWORD."
        )
    if kind == "cluster_block_exception":
        return Unavailable(f"The index is blocked: {reason} Lift the block, or free disk space.")
    if status == 403:
        return IndexerError(f"This account lacks a privilege: {reason}. See docs/operations.md.")
    if kind == "index_closed_exception":
        return Unavailable("The index is closed: open it first.")
    if kind == "index_not_found_exception" and isinstance(error, Mapping):
        return MissingIndex(
            f"No index or alias is named {error.get('index')!r}: "
            "check the name, or create it with `indexer ingest`."
        )
    if status == 410:
        return IndexerError(f"Serverless projects are not supported: {reason}")
    if status == 429 or status >= 500:
        return Unavailable(f"The search server is overloaded or not ready: {reason}")
    return IndexerError(f"The search server refused the request: {reason}")


def reason_of(error: object) -> str:
    """The server's reason for an error, shortened and safe to print, as it can quote a document."""
    if isinstance(error, Mapping):
        cause = (error.get("root_cause") or [error])[0]
        error = cause.get("reason") or cause.get("type")
    return printable(str(error or ""))


def _first_cause(error: TransportError) -> str:
    cause: BaseException = error.errors[0] if error.errors else error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    return printable(getattr(cause, "strerror", None) or str(cause), 120)
