"""Find a spaCy model: an installed package, or else one in the home folder."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.core.home import built_once, home

if TYPE_CHECKING:
    from spacy.language import Language as Nlp
    from spacy.vectors import Vectors

VERSION = "3.8"


def load_spacy_model(name: str, *, exclude: list[str]) -> Nlp:
    import spacy

    return spacy.load(_folder(name), exclude=exclude)


def load_spacy_vectors(name: str) -> Vectors:
    """Only the vectors, which need none of the libraries that the model's tokenizer does."""
    from spacy.vectors import Vectors

    vectors = Vectors()
    vectors.from_disk(_folder(name) / "vocab", exclude=["strings"])
    return vectors


def _folder(name: str) -> Path:
    def fetch(folder: Path) -> None:
        from indexer.models.conda import unpack

        unpack(f"spacy-model-{name}={VERSION}", folder)

    installed = find_spec(name)
    if installed and installed.origin:
        folder = Path(installed.origin).parent
    else:
        folder = built_once(home() / "models" / name, fetch)
    return next(folder.rglob("config.cfg")).parent
