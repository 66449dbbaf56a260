"""One cached install of OpenSearch, its JDK and Redis."""

import os
from pathlib import Path

from indexer.core.home import built_once, home
from indexer.local import account

# An index written by a newer OpenSearch cannot be read by an older one: never lower this version.
PACKAGES = ("opensearch=3.5", "openjdk=25", "redis-server>=7")
FOLDER_NAME = "opensearch-3.5"


def programs() -> Path:
    """The install's prefix, fetched on first use."""
    parent = (home() / "programs").resolve()
    if not account.can_enter(parent):
        parent = account.SYSTEM_FOLDER
    account.make_passable(parent)
    prefix = parent / FOLDER_NAME

    def install(partial: Path) -> None:
        from indexer.models import conda

        # Public programs, which the servers' account must be able to read under any umask.
        partial.chmod(0o755)
        umask = os.umask(0o022)
        try:
            conda.install(PACKAGES, partial, runs_from=prefix)
            # The package leaves out this empty folder, and OpenSearch will not start without it.
            (partial / "libexec" / "opensearch" / "plugins").mkdir(exist_ok=True)
        finally:
            os.umask(umask)

    return built_once(prefix, install)
