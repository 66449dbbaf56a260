"""Security, TLS and Elasticsearch's own answers, on a stub: the test server has none of them."""

import base64
import functools
import hashlib
import hmac
import json
import shutil
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from kombu import Connection

from indexer.cluster import client as clients
from indexer.cluster.client import OpenSearchNode, connect
from indexer.cluster.errors import explain, server_errors
from indexer.core import config
from indexer.core.config import Server
from indexer.core.errors import IndexerError
from indexer.queueing.broker import celery_settings
from tests.processes import run_cli

SECRET = "s3cr3t"


class Stub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.headers)
        body = json.dumps(self.server.body).encode()
        self.send_response(self.server.status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def stub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        server.seen, server.status, server.body = [], 200, {"version": {"number": "9.2.0"}}
        server.headers = {"X-Elastic-Product": "Elasticsearch"}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def failure(*arguments, **env):
    result = run_cli(*arguments, env=env, check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1 and len(result.stderr) < 300, result.stderr
    assert SECRET not in result.stderr
    return result.stderr


def test_elasticsearch_gets_the_client_unchanged(stub):
    connect(Server(url=stub.url)).info()
    assert "vnd.elasticsearch+json" in stub.seen[-1]["Accept"]


def test_opensearch_gets_plain_json(stub):
    stub.headers, stub.body = {}, {"version": {"distribution": "opensearch"}}
    connect(Server(url=stub.url)).info()
    assert stub.seen[-1]["Accept"] == "application/json"


def test_amazon_opensearch_in_compatibility_mode_is_accepted(stub):
    stub.headers, stub.body = {}, {"version": {"number": "7.10.2"}}
    assert connect(Server(url=stub.url)).info()["version"]


def test_requests_to_amazon_are_signed(stub, monkeypatch):
    def digest(key, text):
        return hmac.digest(key, text.encode(), "sha256")

    for name, value in {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": SECRET}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)
    stub.headers = {}
    connect(Server(url=stub.url, aws_region="eu-west-1")).indices.get(
        index="logs-*", expand_wildcards="open,closed"
    )
    # The signature as Amazon's documentation defines it.
    when, host = stub.seen[-1]["X-Amz-Date"], stub.seen[-1]["Host"]
    request = f"GET\n/logs-%2A\nexpand_wildcards=open%2Cclosed\nhost:{host}\nx-amz-date:{when}\n"
    request += f"\nhost;x-amz-date\n{hashlib.sha256().hexdigest()}"
    scope = [when[:8], "eu-west-1", "es", "aws4_request"]
    lines = [
        "AWS4-HMAC-SHA256",
        when,
        "/".join(scope),
        hashlib.sha256(request.encode()).hexdigest(),
    ]
    signature = functools.reduce(digest, [*scope, "\n".join(lines)], f"AWS4{SECRET}".encode())
    assert stub.seen[-1]["Authorization"].endswith(f"Signature={signature.hex()}")


def test_an_account_that_may_not_read_the_version_still_connects(stub):
    stub.status, stub.headers = 403, {}
    assert isinstance(connect(Server(url=stub.url)).transport.node_pool.get(), OpenSearchNode)


def test_another_kind_of_server_is_named_as_such(stub):
    stub.headers, stub.body = {}, ["hello"]
    with pytest.raises(IndexerError, match="is not Elasticsearch"):
        connect(Server(url=stub.url))


@pytest.mark.parametrize(
    ("given", "scheme", "secret"),
    [
        ({"api_key": "ZW5jb2RlZA=="}, "ApiKey", "encoded"),
        ({"api_key": "id:key"}, "ApiKey", "id:key"),
        ({"username": "ann", "password": "pä:ss"}, "Basic", "ann:pä:ss"),
        ({"inline": "ann:p%40ss@"}, "Basic", "ann:p@ss"),
    ],
)
def test_credentials_go_with_every_request(stub, given, scheme, secret):
    url = stub.url.replace("//", "//" + given.pop("inline", ""))
    connect(Server(url=url, **given)).info()
    expected = f"{scheme} {base64.b64encode(secret.encode()).decode()}"
    assert [headers["Authorization"] for headers in stub.seen] == [expected] * 2


def test_a_cloud_id_names_its_host():
    cloud_id = "name:" + base64.b64encode(b"cloud.invalid$search$kibana").decode()
    unconnected = clients._client(Server(cloud_id=cloud_id), OpenSearchNode)
    assert unconnected.transport.node_pool.get().base_url == "https://search.cloud.invalid:443"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_is_verified_unless_the_authority_is_given(stub, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=stub -days 1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    stub.socket = context.wrap_socket(stub.socket, server_side=True)
    url = stub.url.replace("http", "https")
    with pytest.raises(IndexerError, match=r"certificate.*INDEXER_CA_FILE"):
        connect(Server(url=url))
    assert not stub.seen
    assert connect(Server(url=url, ca_file=str(certificate))).info()["version"]


def test_the_brokers_certificate_is_verified_too():
    url = celery_settings("rediss://broker.invalid:6379/0")["broker_url"]
    assert Connection(url).ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED


def test_an_unreachable_server(closed_port):
    message = failure("reindex", "any", INDEXER_URL=f"http://ann:{SECRET}@127.0.0.1:{closed_port}")
    assert f"Cannot reach the search server at http://127.0.0.1:{closed_port}" in message


def test_wrong_credentials(stub):
    stub.status, stub.body = 401, {"error": {"reason": "unable to authenticate"}}
    assert "credentials" in failure("status", "any", INDEXER_URL=stub.url, INDEXER_API_KEY=SECRET)


def test_an_unreachable_broker(server_url, closed_port):
    broker = f"redis://:{SECRET}@127.0.0.1:{closed_port}/0"
    for command in (["watch", "any"], ["reindex", "any", "--queue"]):
        message = failure(*command, INDEXER_URL=server_url, INDEXER_BROKER_URL=broker)
        assert f"the broker at redis://127.0.0.1:{closed_port}/0" in message


def test_a_wrong_broker_password(server_url, own_broker):
    broker = f"redis://ann:{SECRET}@127.0.0.1:{own_broker.port}"
    assert "password" in failure("watch", "x", INDEXER_URL=server_url, INDEXER_BROKER_URL=broker)


def test_a_missing_index_and_an_unknown_field(server_url, broker_url, docs):
    env = {"INDEXER_URL": server_url, "INDEXER_BROKER_URL": broker_url}
    for command in ("reindex", "watch", "status"):
        assert f"No index or alias is named '{docs.index}'" in failure(command, docs.index, **env)
    docs.create()
    message = failure("reindex", docs.index, "--fields", "text,txet", **env)
    assert "Unknown field 'txet': the fields that hold text are text" in message


def test_no_server_at_all(tmp_path):
    assert "indexer local start" in failure("status", "any", INDEXER_HOME=str(tmp_path))


@pytest.mark.parametrize(
    "url", [f"ann:{SECRET}@host.invalid", f"http://ann:{SECRET}/x@host.invalid"]
)
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(IndexerError, match="malformed") as caught:
        connect(Server(url=url))
    assert SECRET not in str(caught.value) + config.without_credentials(url) + repr(Server(url=url))


def test_serverless_and_missing_privileges_are_explained(stub):
    connected = connect(Server(url=stub.url))
    for stub.status, words in ((410, "Serverless"), (403, "lacks a privilege")):
        stub.body = {"error": {"type": "some_exception", "reason": "no"}}
        with pytest.raises(IndexerError, match=words), server_errors():
            connected.indices.stats(index="any")


def test_the_servers_words_cannot_drive_the_terminal():
    assert "\x1b" not in str(explain(400, {"error": {"reason": "\x1b[2J" * 999}}))
