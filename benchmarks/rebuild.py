"""How long a rebuild pauses four live writers, and whether it harms them.

python -m benchmarks.rebuild [--documents 2000]
"""

import sys
import time
import uuid

import typer

from indexer.cluster.client import connect
from indexer.core import config
from indexer.enrichment.choices import Choices
from indexer.enrichment.reindex import reindex
from indexer.rebuild import Rebuild
from tests.writers import Writers


def main(documents: int = 2_000) -> None:
    client, alias = connect(), f"indexer-benchmark-{uuid.uuid4().hex[:8]}"
    writers = Writers(client, alias, documents=documents, in_place=True)
    writers.create_index(f"{alias}-old", aliases={alias: {}})
    try:
        writers.load()
        started = time.monotonic()
        with writers:
            choices = Choices(in_place=True, versions="external")
            result = Rebuild(config.server(), alias, choices).run()
        seconds = time.monotonic() - started
        reindex(client, alias)  # For the writes after the swap, which a watcher would follow.
        faults = {kind: len(ids) for kind, ids in vars(writers.audit()).items()}
    finally:
        for name in client.indices.get_alias(index=f"*{alias}*", expand_wildcards="all"):
            client.indices.delete(index=name)
    print(f"{result.documents:,} documents in {seconds:.0f} s, writes paused {result.pause:.2f} s")
    print(faults)
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    typer.run(main)
