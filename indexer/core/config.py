"""Settings from environment variables. Settings for one index are stored in the cluster."""

import os
import re
from dataclasses import dataclass
from typing import cast

from indexer.core.errors import IndexerError
from indexer.core.options import Device, require_choice
from indexer.core.server_record import local_urls


@dataclass(frozen=True, kw_only=True, repr=False)  # A repr would show the credentials.
class Server:
    """Where the search server is and how to sign in."""

    url: str | None = None
    """One address, or several nodes of a cluster separated by commas."""
    cloud_id: str | None = None
    api_key: str | None = None
    username: str | None = None
    password: str | None = None
    ca_file: str | None = None
    aws_region: str | None = None
    """If set, requests are signed for Amazon OpenSearch Service with the usual AWS credentials."""

    def __post_init__(self) -> None:
        if self.url and self.cloud_id:
            raise IndexerError("Both INDEXER_URL and INDEXER_CLOUD_ID are set: unset one.")
        if self.api_key and self.username:
            raise IndexerError("Both INDEXER_API_KEY and INDEXER_USERNAME are set: unset one.")
        if self.aws_region and (self.api_key or self.username):
            raise IndexerError("INDEXER_AWS_REGION signs requests: unset the other credentials.")
        if bool(self.username) != bool(self.password):
            raise IndexerError("Set INDEXER_USERNAME and INDEXER_PASSWORD together.")


def server() -> Server:
    url, cloud_id = variable("URL"), variable("CLOUD_ID")
    if url or cloud_id:
        return Server(
            url=url,
            cloud_id=cloud_id,
            api_key=variable("API_KEY"),
            username=variable("USERNAME"),
            password=variable("PASSWORD"),
            ca_file=variable("CA_FILE"),
            aws_region=variable("AWS_REGION"),
        )
    if local := local_urls():
        return Server(url=local[0])
    raise IndexerError(
        "No search server: set INDEXER_URL to yours, "
        "or run `indexer local start` for a private one."
    )


def broker_url() -> str:
    if url := variable("BROKER_URL"):
        if not url.startswith(("redis://", "rediss://")):
            raise IndexerError("INDEXER_BROKER_URL must start with redis:// or rediss://.")
        return url
    if local := local_urls():
        return local[1]
    raise IndexerError(
        "No broker: set INDEXER_BROKER_URL to your Redis, "
        "or run `indexer local start` for a private one."
    )


def device() -> Device:
    chosen = variable("DEVICE") or "auto"
    require_choice("INDEXER_DEVICE", chosen, Device)
    return cast(Device, chosen)


def variable(name: str) -> str | None:
    # Compose files pass unset variables as empty ones.
    return os.environ.get(f"INDEXER_{name}") or None


def without_credentials(url: str) -> str:
    """Remove the credentials and query from a URL, even a malformed one, before it is shown."""
    return re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL).partition("?")[0]
