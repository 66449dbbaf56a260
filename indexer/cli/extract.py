"""`indexer extract` and `indexer ingest`: the commands that take files."""

import itertools
import json
import sys
from collections import Counter
from typing import Annotated

import typer
from typer import Argument, Option

from indexer.cli.options import Changes, DeviceFlag, JobsFlag, extraction_flags
from indexer.core.printing import escaped
from indexer.reading import Format, Problems, documents, read

app = typer.Typer()

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="JSON Lines, JSON, CSV, TSV, text, Markdown or HTML, gzipped or not; "
        "a folder of them; or - for standard input.",
    ),
]
FormatFlag = Annotated[
    Format | None, Option(help="The files' format.  [default: by name, then by content]")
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
    fields: Annotated[
        str | None, Option(help="Comma-separated text fields.  [default: title and text]")
    ] = None,
    id_field: IdFieldFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = "UTF-8",
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
    as_json: Annotated[bool, Option("--json", help="Print one line of JSON per document.")] = False,
) -> None:
    """Print each document's keyphrases. Needs no server."""
    from indexer import Extractor
    from indexer.core.options import Options
    from indexer.core.pool import settle_memory

    problems = Problems()
    records = read(files, format=format, encoding=encoding, id_field=id_field, on_error=problems)
    paths = [path.strip() for path in (fields or "").split(",") if path.strip()]
    pairs = ((r.id, document) for r, document in documents(records, paths, on_error=problems))
    ahead, behind = itertools.tee(pairs)
    extractor = Extractor(Options(**changes), device=device, jobs=jobs)
    settle_memory()
    results = extractor.extract_many(document for _, document in ahead)
    for keyphrases, (id, _) in zip(results, behind, strict=True):
        if as_json:
            rows = [
                {"phrase": phrase, "key": key, "score": score} for phrase, key, score in keyphrases
            ]
            sys.stdout.write(json.dumps({"id": id, "keyphrases": rows}) + "\n")
        else:
            lines = (f"  {each.score:.2f}  {escaped(each.phrase)}" for each in keyphrases)
            print(escaped(id), *lines, sep="\n")
    problems.raise_if_any()


@app.command()
def ingest(
    index: Annotated[str, Argument(help="An index or alias. A missing index is created.")],
    files: Files,
    id_field: IdFieldFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = "UTF-8",
) -> None:
    """Load documents as they are. A document replaces the one that has its id."""
    from rich.console import Console

    from indexer.cluster.client import connect
    from indexer.sinks.ingest import ingest

    problems = Problems()
    records = read(files, format=format, encoding=encoding, id_field=id_field, on_error=problems)
    counts = Counter({"added": 0})
    with Console(stderr=True).status("Loading") as status:
        for done, outcome in enumerate(ingest(connect(), index, records, on_error=problems), 1):
            counts[outcome] += 1
            if done % 1000 == 0:
                status.update(f"Loading: {done:,} documents")
    print(f"{index}:", ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
    problems.raise_if_any()
