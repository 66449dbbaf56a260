"""Find a spaCy model: an installed package, or else one in the home folder."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.core.home import built_once, home

if TYPE_CHECKING:
    from spacy.language import Language as Nlp

VERSION = "3.8"


def load_spacy_model(name: str, *, exclude: list[str]) -> "Nlp":
    import spacy

    if find_spec(name):
        return spacy.load(name, exclude=exclude)

    def fetch(folder: Path) -> None:
        from indexer.models.conda import unpack

        unpack(f"spacy-model-{name}={VERSION}", folder)

    folder = built_once(home() / "models" / name, fetch)
    return spacy.load(next(folder.rglob("config.cfg")).parent, exclude=exclude)
