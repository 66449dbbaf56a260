"""How OpenSearch and Redis are started, and how each shows that it is ready."""

import secrets
import socket
import sys
from pathlib import Path

from indexer.core.server_record import HOST, ServerRecord
from indexer.local.daemon import Access, Daemon

# Started without the launcher script, which runs three more JVMs just to work out these flags.
JVM_FLAGS = (
    "-Xms1g",
    "-Xmx1g",
    # The cores are shared with extraction, and this garbage collector uses the least CPU.
    "-XX:+UseSerialGC",
    "-XX:+UseCompactObjectHeaders",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "-Djava.awt.headless=true",
    "-Djava.locale.providers=SPI,CLDR",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    "-Dopensearch.distribution.type=tar",
)
SETTINGS = {
    "cluster.name": "keyphrase-indexer",
    "node.name": "local",
    "discovery.type": "single-node",
    "transport.port": 0,
    # A laptop's disk is often 95% full, which by default makes every index read-only.
    "cluster.routing.allocation.disk.threshold_enabled": "false",
    # This breaker counts garbage as use, and the serial collector leaves it until the heap is full.
    "indices.breaker.total.use_real_memory": "false",
}
LOGGING = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


class OpenSearch(Daemon):
    name = "OpenSearch"
    scheme = "http"

    def _create_files(self, prefix: Path, work: Path) -> None:
        for name in ("config", "tmp"):
            (work / name).mkdir()
        (work / "config" / "log4j2.properties").write_text(LOGGING)

    def _command(self, prefix: Path, work: Path, host: str, port: int) -> list[str]:
        install = prefix / "libexec" / "opensearch"
        settings = SETTINGS | {
            "network.host": host,
            "http.port": port,
            "path.data": work / "data",
            "path.logs": work / "logs",
            "path.repo": work / "snapshots",
        }
        return [
            str(prefix / "bin" / "java"),
            *JVM_FLAGS,
            f"-javaagent:{install}/agent/opensearch-agent.jar",
            f"-Duser.home={work}",
            f"-Djava.io.tmpdir={work}/tmp",
            f"-Dopensearch.path.home={install}",
            f"-Dopensearch.path.conf={work}/config",
            *("-cp", f"{install}/lib/*", "org.opensearch.bootstrap.OpenSearch"),
            *(f"-E{name}={value}" for name, value in settings.items()),
        ]

    def _is_ready(self) -> bool:
        request = b"GET /_cluster/health?wait_for_status=yellow&timeout=1s HTTP/1.0\r\n\r\n"
        return b" 200 " in _reply(self._record, request).partition(b"\n")[0]

    def _access(self) -> Access:
        """This build has no passwords, so it listens at an address that no web page can guess."""
        host = self._record.host
        if host == HOST and sys.platform == "linux":  # Elsewhere, loopback is only 127.0.0.1.
            host = ".".join(["127", *(str(1 + secrets.randbelow(254)) for _ in range(3))])
        return Access(host)


class Redis(Daemon):
    name = "Redis"
    scheme = "redis"

    def _create_files(self, prefix: Path, work: Path) -> None:
        """Redis needs no files of its own."""

    def _command(self, prefix: Path, work: Path, host: str, port: int) -> list[str]:
        settings = {"bind": host, "port": port, "dir": work, "set-proc-title": "no"}
        flags = [part for name, value in settings.items() for part in (f"--{name}", str(value))]
        return [str(prefix / "bin" / "redis-server"), "-", *flags]

    def _is_ready(self) -> bool:
        password = self._record.password
        request = f"AUTH {password}\r\n" * bool(password) + "PING\r\nQUIT\r\n"
        return b"+PONG" in _reply(self._record, request.encode())

    def _access(self) -> Access:
        password = self._record.password or secrets.token_hex(24)
        return Access(password=password, secret_settings=f"requirepass {password}\n")


def _reply(server: ServerRecord, request: bytes) -> bytes:
    """Return a server's whole reply, or b"". A plain socket ignores proxy settings."""
    try:
        with socket.create_connection((server.host, server.port), timeout=5) as connection:
            connection.sendall(request)
            with connection.makefile("rb") as reply:
                return reply.read()
    except OSError:
        return b""
