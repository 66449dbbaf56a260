"""`indexer extract` and `indexer ingest`: the commands that take files."""

import itertools
import json
import sys
from collections import Counter
from typing import Annotated

import typer
from typer import Argument, Option

from indexer.cli.options import (
    Changes,
    DeviceFlag,
    JobsFlag,
    VocabularyFileFlag,
    extraction_flags,
    field_paths,
)
from indexer.core.documents import Extraction
from indexer.core.errors import IndexerError
from indexer.core.options import LanguageChoice
from indexer.core.printing import escaped
from indexer.reading import Format, Problems, documents, read

app = typer.Typer()

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="JSON Lines, JSON, CSV, TSV, text, Markdown, HTML, reStructuredText, PDF, Word or "
        "e-mail, gzipped or not; a folder of them; or - for standard input.",
    ),
]
FormatFlag = Annotated[
    Format | None, Option(help="The files' format.  [default: by name, then by content]")
]
FieldsFlag = Annotated[
    str | None, Option(help="Comma-separated text fields.  [default: title and text]")
]
EncodingFlag = Annotated[str, Option(help="The files' character encoding.")]
IdFieldFlag = Annotated[
    str | None, Option(help="The field that holds a record's id.  [default: _id or id]")
]


@app.command()
@extraction_flags
def extract(
    files: Files,
    *,
    changes: Changes,
    vocabulary: VocabularyFileFlag = None,
    fields: FieldsFlag = None,
    id_field: IdFieldFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = "UTF-8",
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
    as_json: Annotated[bool, Option("--json", help="Print one line of JSON per document.")] = False,
) -> None:
    """Print each document's keyphrases and, with a vocabulary, its topics. Needs no server."""
    from indexer import Extractor
    from indexer.core.options import Options
    from indexer.core.pool import settle_memory

    problems = Problems()
    records = read(files, format=format, encoding=encoding, id_field=id_field, on_error=problems)
    paths = field_paths(fields or None)
    pairs = ((r.id, document) for r, document in documents(records, paths, on_error=problems))
    ahead, behind = itertools.tee(pairs)
    options = Options(**changes)
    known = None
    if vocabulary:
        from indexer.vocabulary import read_vocabulary

        known = read_vocabulary(vocabulary, options.main_language)
    settle_memory()
    skipped, failed = Counter[str](), Counter[str]()
    with Extractor(options, device=device, jobs=jobs, vocabulary=known) as extractor:
        results = extractor.results(document for _, document in ahead)
        for result, (id, _) in zip(results, behind, strict=True):
            sys.stdout.write((as_line if as_json else as_list)(id, result, with_topics=bool(known)))
            if reason := result.skipped or result.failed:
                (failed if result.failed else skipped)[reason] += 1
    for reason, count in skipped.most_common():
        print(f"Skipped {_counted(count)}: {reason}.", file=sys.stderr)
    if failed:
        raise IndexerError(
            "\n".join(f"Could not read {_counted(n)}: {reason}" for reason, n in failed.items())
        )
    problems.raise_if_any()


def _counted(documents: int) -> str:
    return "1 document" if documents == 1 else f"{documents:,} documents"


@app.command()
def ingest(
    index: Annotated[str, Argument(help="An index or alias. A missing index is created.")],
    files: Files,
    id_field: IdFieldFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = "UTF-8",
    language: Annotated[
        LanguageChoice, Option(help="The language whose analyzer a new index gets.")
    ] = "auto",
) -> None:
    """Load documents as they are. A document replaces the one that has its id."""
    from rich.console import Console

    from indexer.cluster.client import connect
    from indexer.sinks.ingest import ingest

    problems = Problems()
    records = read(files, format=format, encoding=encoding, id_field=id_field, on_error=problems)
    counts = Counter({"added": 0})
    with Console(stderr=True).status("Loading") as status:
        outcomes = ingest(connect(), index, records, language=language, on_error=problems)
        for done, outcome in enumerate(outcomes, 1):
            counts[outcome] += 1
            if done % 1000 == 0:
                status.update(f"Loading: {done:,} documents")
    print(f"{index}:", ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
    problems.raise_if_any()


def as_line(id: str, result: Extraction, *, with_topics: bool) -> str:
    rows = [
        {"phrase": phrase, "key": key, "score": score} for phrase, key, score in result.keyphrases
    ]
    line: dict[str, object] = {"id": id, "language": result.language, "keyphrases": rows}
    if with_topics:
        line["topics"] = [
            {"key": key, "label": label, "uri": uri} if uri else {"key": key, "label": label}
            for key, label, uri in result.topics
        ]
    if reason := result.skipped or result.failed:
        line["skipped"] = reason
    return json.dumps(line) + "\n"


def as_list(id: str, result: Extraction, *, with_topics: bool) -> str:
    lines = [id, *(f"  {each.score:.2f}  {each.phrase}" for each in result.keyphrases)]
    if reason := result.skipped or result.failed:
        lines.append(f"  Skipped: {reason}")
    elif with_topics:
        lines.append(f"  Topics: {', '.join(each.label for each in result.topics) or 'none'}")
    return "".join(f"{escaped(line)}\n" for line in lines)
