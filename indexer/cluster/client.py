"""One official client for Elasticsearch, OpenSearch and Amazon OpenSearch Service."""

import warnings
from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from elastic_transport import HttpHeaders, Urllib3HttpNode
from elasticsearch import (
    Elasticsearch,
    ElasticsearchWarning,
    JsonSerializer,
)

from indexer.cluster.errors import explain, server_errors
from indexer.core import config
from indexer.core.errors import IndexerError, require_extra

PRODUCT_HEADER = "x-elastic-product"
AMAZON_COMPATIBLE_VERSION = "7.10.2"
"""What Amazon OpenSearch Service reports in its compatibility mode, with no distribution."""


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


def signing_node(region: str) -> type[OpenSearchNode]:
    """A connection class that signs each request with AWS Signature Version 4."""
    require_extra("aws", "botocore", "INDEXER_AWS_REGION")
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session

    def credentials() -> Any:
        try:
            if found := session.get_credentials():
                return found.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise IndexerError(f"Cannot get AWS credentials: {error}") from error
        raise IndexerError("INDEXER_AWS_REGION is set, but no AWS credentials were found.")

    class SigningNode(OpenSearchNode):
        def perform_request(self, method: str, target: str, *args: Any, **options: Any) -> Any:
            path, _, query = target.partition("?")
            # The client leaves "," and "*" in a query as they are, and AWS signs them escaped.
            params = dict(parse_qsl(query, keep_blank_values=True))
            request = AWSRequest(
                method, self.base_url + path, data=options.get("body"), params=params
            )
            SigV4Auth(credentials(), "es", region).add_auth(request)
            options["headers"] = {**(options.get("headers") or {}), **request.headers}
            return super().perform_request(method, target, *args, **options)

    session = Session()
    return SigningNode


def connect(server: config.Server | None = None) -> Elasticsearch:
    """A client for `server`, by default the environment's, known to be reachable."""
    server = server or config.server()
    # Deprecation notices would be about the user's own mappings and settings, so hide them.
    warnings.filterwarnings("ignore", category=ElasticsearchWarning)
    signing = signing_node(server.aws_region) if server.aws_region else None
    client = _client(server, signing or Urllib3HttpNode)
    address = client.transport.node_pool.get().base_url
    with server_errors(address=address):
        # The transport skips the product check, which OpenSearch would fail.
        meta, body = client.transport.perform_request(
            "GET", "/", headers=_authorization(server), request_timeout=10, max_retries=1
        )
    if meta.status not in (200, 403, 404):
        raise explain(meta.status, body)
    if PRODUCT_HEADER in meta.headers:  # A signing connection has added it itself.
        return client
    client.close()
    version = body.get("version") if isinstance(body, dict) else None
    is_opensearch = isinstance(version, dict) and (
        version.get("distribution") or version.get("number") == AMAZON_COMPATIBLE_VERSION
    )
    # An account that may only search cannot read the version; Elasticsearch still sent its header.
    if meta.status == 403 or is_opensearch:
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
