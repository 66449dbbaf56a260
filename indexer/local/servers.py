"""How OpenSearch and Redis are started, and how each shows that it is ready."""

import socket
from pathlib import Path

from indexer.core.server_record import HOST
from indexer.local.daemon import Daemon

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
    "network.host": HOST,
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

    def _command(self, prefix: Path, work: Path, port: int) -> list[str]:
        install = prefix / "libexec" / "opensearch"
        settings = SETTINGS | {
            "http.port": port,
            "path.data": work / "data",
            "path.logs": work / "logs",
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
        return b" 200 " in _first_line(self.port, request)


class Redis(Daemon):
    name = "Redis"
    scheme = "redis"

    def _create_files(self, prefix: Path, work: Path) -> None:
        """Redis needs no files of its own."""

    def _command(self, prefix: Path, work: Path, port: int) -> list[str]:
        settings = {"bind": HOST, "port": port, "dir": work, "set-proc-title": "no"}
        flags = [part for name, value in settings.items() for part in (f"--{name}", str(value))]
        return [str(prefix / "bin" / "redis-server"), *flags]

    def _is_ready(self) -> bool:
        return _first_line(self.port, b"PING\r\n").startswith(b"+PONG")


def _first_line(port: int, request: bytes) -> bytes:
    """Return the first line of a server's reply, or b"". A plain socket ignores proxy settings."""
    try:
        with socket.create_connection((HOST, port), timeout=5) as connection:
            connection.sendall(request)
            with connection.makefile("rb") as reply:
                return reply.readline()
    except OSError:
        return b""
