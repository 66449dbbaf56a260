"""The extraction flags, declared once for every command that extracts."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from indexer.core.errors import IndexerError
from indexer.core.options import Device, EdgePoint, EncoderName, LanguageChoice, MethodName
from indexer.reading.phrase_lists import read_groups, read_labels

Changes = dict[str, Any]
"""The fields of `Options` that were given as flags. The rest keep stored or default values."""

DeviceFlag = Annotated[Device, Option(help="Where a transformer or ELMo runs.")]
JobsFlag = Annotated[
    int | None, Option(min=1, help="Processes to extract with.  [default: every core]")
]
VocabularyFileFlag = Annotated[
    Path | None, Option(metavar="FILE", help="Topics: our own CSV, a list, Annif's TSV or SKOS.")
]

FLAGS = {
    "top": Annotated[
        int | None, Option(help="How many keyphrases to return per document.  [default: 10]")
    ],
    "method": Annotated[
        MethodName | None, Option(help="How phrases are ranked.  [default: default]")
    ],
    "encoder": Annotated[
        EncoderName | None, Option(help="Where word vectors come from.  [default: static]")
    ],
    "language": Annotated[
        LanguageChoice | None,
        Option(help="The texts' language, or auto to detect each one's.  [default: auto]"),
    ],
    "model": Annotated[str | None, Option(help="The encoder's Hugging Face name or folder.")],
    "edge_point": Annotated[
        EdgePoint | None, Option(help="The point that gives an edge its meaning.")
    ],
    "phrase_vectors": Annotated[
        str | None, Option(help="Vectors from train-phrases, for key2vec.")
    ],
    "blocked": Annotated[Path | None, Option(help="A file of phrases to leave out, one per line.")],
    "synonyms": Annotated[
        Path | None, Option(help="A file of comma-separated synonyms, one group per line.")
    ],
}


def extraction_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `changes` parameter by the flags that it does not declare itself."""
    own = dict(inspect.signature(command).parameters)
    del own["changes"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in FLAGS.items()
        if name not in own
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {flag.name: arguments.pop(flag.name) for flag in added}
        changes = {name: stored(name, value) for name, value in given.items() if value is not None}
        if given.get("synonyms"):
            changes["labels"] = read_labels(given["synonyms"])
        command(**arguments, changes=changes)

    run.__signature__ = inspect.Signature([*own.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in (*own.values(), *added)}
    return run


def stored(name: str, value: Any) -> Any:
    """Convert a flag's value so that it means the same to a worker in another folder."""
    if name == "synonyms":
        return read_groups(value)
    if name == "blocked":
        return [phrase for group in read_groups(value) for phrase in group]
    if name in ("model", "phrase_vectors") and Path(value).exists():
        return str(Path(value).resolve())
    return value


def field_paths(fields: str | None) -> list[str] | None:
    if fields is None:
        return None
    if not (paths := [path.strip() for path in fields.split(",") if path.strip()]):
        raise IndexerError("--fields is empty: name some, as in --fields title,text.")
    return paths
