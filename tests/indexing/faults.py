"""Break every part in turn while four applications write. The test and the benchmark share this."""

import logging
import random
import time
from contextlib import suppress

from indexer.cluster.catalog import fetch
from indexer.cluster.client import connect
from indexer.cluster.errors import server_errors
from indexer.core.config import Server
from indexer.core.errors import IndexerError
from indexer.enrichment.choices import Choices
from indexer.enrichment.planner import Planner
from indexer.queueing.ledger import Ledger
from indexer.queueing.status import status
from tests.indexing.stack import Stack, children
from tests.processes import eventually
from tests.writers import Writers

INDEX = "faults"
RESUME_WITHIN = 60

# It would log each of the writers' tries during an outage.
logging.getLogger("elastic_transport").setLevel(logging.ERROR)


class Ordeal:
    def __init__(self, server, redis, logs, *, documents, seed, in_place=False):
        self.server, self.redis, self.documents = server, redis, documents
        self.chance = random.Random(seed)
        self.client = connect(Server(url=server.url))
        self.stack = Stack(server.url, redis.url, logs)
        self.writers = Writers(
            self.client, INDEX, documents=documents // 7, seed=seed, pause=0.03, in_place=in_place
        )
        self.choices = Choices(in_place=True, versions="external") if in_place else Choices()

    def run(self):
        """Returns the writers' audit, and the seconds from each fault until work had resumed.

        The clock starts once the search server or Redis is back, since their start is not ours.
        """
        # Losing Redis causes a full scan, which would repair what an earlier fault had left.
        later = [self.kill_child, self.kill_worker, self.kill_watcher, self.restart_server]
        faults = [self.empty_redis, self.restart_redis, *self.chance.sample(later, len(later))]
        self.writers.create_index()
        self.writers.load()
        [self.route] = Planner(self.client, INDEX, self.choices).prepare().routes
        self.ledger = Ledger(self.stack.broker, self.route.key)
        resumed = {}
        with self.stack:
            self.worker = self.stack.worker("--concurrency", 2)
            self.watcher = self.stack.watcher(INDEX)
            with self.writers:
                self.resumption()
                for fault in faults:
                    # So that the fault finds ranges queued and being worked on.
                    self.writers.load_more(self.documents // 7 + 4)
                    eventually(self.claims)
                    time.sleep(self.chance.random() / 5)
                    fault()
                    resumed[fault.__name__] = self.resumption()
            eventually(self.is_idle, 120 + self.documents / 50)
        return self.writers.audit(), resumed

    def kill_child(self):
        self.chance.choice(children(self.worker)).kill()

    def kill_worker(self):
        self.stack.kill(self.worker)
        self.worker = self.stack.worker("--concurrency", 2, wait=False)

    def kill_watcher(self):
        self.stack.kill(self.watcher)
        self.watcher = self.stack.watcher(INDEX)

    def empty_redis(self):
        self.stack.broker.redis.flushall()

    def restart_redis(self):
        self.redis.kill()
        time.sleep(2)
        self.redis.start()

    def restart_server(self):
        self.server.kill()
        self.server.start()

    def claims(self):
        return set(self.stack.broker.redis.keys(self.ledger.key("claim", "*")))

    def resumption(self):
        """Wait until the ranges that were under way are finished, and so is one planned since."""
        started = time.monotonic()
        under_way = {key.rpartition(":")[2] for key in self.claims()}
        known = self.pending()
        fresh = set()

        def resumed():
            pending = self.pending()
            fresh.update(pending - known)
            now = self.written()
            return fresh - pending and not under_way & pending and now != written and now[1]

        written = self.written()
        eventually(resumed, 180)
        return time.monotonic() - started

    def pending(self):
        return set(self.stack.broker.redis.hkeys(self.ledger.key("pending")))

    def written(self):
        """The epoch and its writes. Newly learnt topics start another epoch."""
        epoch = fetch(self.client, self.route.destination.name)[0].settings.epoch
        return epoch, self.ledger.read(epoch).progress.tally["written"]

    def is_idle(self):
        time.sleep(1)
        with suppress(IndexerError), server_errors():
            found = status(self.client, INDEX, self.stack.broker)
            return not found.lag_documents and not any(found.queue.values())
