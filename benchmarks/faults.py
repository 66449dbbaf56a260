"""The long form of the fault test: kill every part in turn under four live writers.

python -m benchmarks.faults [--documents 50000] [--seed 1] [--in-place]
"""

import argparse
import signal
import sys
import tempfile
import time

from indexer.local import OpenSearch, Redis
from tests.conftest import private
from tests.indexing.faults import RESUME_WITHIN, Ordeal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--in-place", action="store_true")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding stops the servers.
    logs, started = tempfile.mkdtemp(prefix="indexer-faults-"), time.monotonic()
    print(f"The watcher and the workers log to {logs}", file=sys.stderr)
    with private(OpenSearch) as server, private(Redis) as redis:
        ordeal = Ordeal(server, redis, logs, **vars(arguments))
        audit, resumed = ordeal.run()
    documents = sum(map(len, ordeal.writers.ids.values()))
    writes = ordeal.writers.operations.total()
    print(f"{documents:,} documents, {writes:,} live writes, {time.monotonic() - started:.0f} s")
    for fault, seconds in resumed.items():
        print(f"{fault:<16} work resumed after {seconds:.1f} s")
    for kind, ids in vars(audit).items():
        print(f"{kind:<16} {len(ids)}", *ids[:10])
    sys.exit(any(vars(audit).values()) or max(resumed.values()) >= RESUME_WITHIN)


if __name__ == "__main__":
    main()
