import pytest

from indexer.core.home import home
from indexer.local import Engine


@pytest.fixture
def empty_home(tmp_path):
    """A mode-700 `INDEXER_HOME` with no engine data. It borrows the downloads of the real one."""
    folder = tmp_path / "home"
    folder.mkdir(mode=0o700)
    for cached in home().glob("*"):
        if cached.name != "local":
            (folder / cached.name).symlink_to(cached)
    yield folder
    Engine(folder / "local").discard()
