"""The search server's errors, turned into messages that name the cause and the remedy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from elastic_transport import TransportError
from elasticsearch import (
    ApiError,
    ConnectionError,
    ConnectionTimeout,
    SSLError,
)

from indexer.core.errors import IndexerError, Unavailable
from indexer.core.printing import printable


class Forbidden(IndexerError):
    """The account lacks a privilege."""


class InvalidRequest(IndexerError):
    """The server rejected the request itself, so sending it again would not help."""


class MissingIndex(IndexerError):
    """The index does not exist, or no longer does."""


class Outdated(IndexerError):
    """An index or its settings were replaced after the work was planned."""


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
    # Amazon's gateway answers with a message of its own.
    said = body.get("message") or body.get("Message") if isinstance(body, Mapping) else None
    reason = reason_of(error or str(said or "").partition("\n")[0]) or f"HTTP {status}"
    if status == 401:
        return IndexerError(
            "The search server refused the credentials (401): "
            "check INDEXER_API_KEY, or INDEXER_USERNAME and INDEXER_PASSWORD."
        )
    if kind == "cluster_block_exception":
        return Unavailable(f"The index is blocked: {reason} Lift the block, or free disk space.")
    if status == 403:
        return Forbidden(f"This account lacks a privilege: {reason}. See docs/operations.md.")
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
    return InvalidRequest(f"The search server refused the request: {reason}")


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
