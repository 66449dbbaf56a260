"""The folder that holds models, the local engine and its data."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("INDEXER_HOME") or platformdirs.user_data_dir("keyphrase-indexer")
    return Path(chosen).expanduser().absolute()


def built_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Return `folder`, first calling `build` to fill it if it does not exist.

    Concurrent callers wait for one builder. A killed builder leaves no folder that looks complete.
    """
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                partial = Path(f"{folder}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                build(partial)
                partial.rename(folder)
    return folder
