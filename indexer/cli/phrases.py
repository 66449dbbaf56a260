"""`indexer explain`, `indexer train-phrases` and `indexer evaluate keyphrases`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, get_args

import typer
from typer import Argument, Option

from indexer.cli.extract import Files
from indexer.cli.options import Changes, DeviceFlag, extraction_flags
from indexer.core.errors import IndexerError, require_extra
from indexer.core.options import LanguageCode, MethodName, Options
from indexer.core.printing import escaped
from indexer.reading import Problems, documents, read

app = typer.Typer()
evaluate = typer.Typer()

PICTURES = (".png", ".svg", ".pdf")
PlotFlag = Annotated[Path | None, Option(help="Draw to this .png, .svg or .pdf file.")]
SIGNALS_SHOWN = 5


@app.command()
@extraction_flags
def explain(
    file: Annotated[str, Argument(help="A file that extract reads, or - for standard input.")],
    *,
    changes: Changes,
    id: Annotated[str | None, Option(help="The document's id.  [default: the first]")] = None,
    plot: PlotFlag = None,
    graphml: Annotated[Path | None, Option(help="Write the graph to this GraphML file.")] = None,
    device: DeviceFlag = "auto",
    as_json: Annotated[bool, Option("--json", help="Every signal, as JSON.")] = False,
) -> None:
    """Show why each of a document's phrases ranks where it does."""
    from indexer import Extractor
    from indexer.extraction import explanation

    require_picture(plot)
    if graphml or plot:
        require_extra("explain", "networkx", "--graphml" if graphml else "--plot")
    wanted = (pair for pair in documents(read([file])) if id in (None, pair[0].id))
    if not (found := next(wanted, None)):
        raise IndexerError(f"{file} has no document{f' with the id {id!r}' if id else ''}.")
    record, document = found
    explained = explanation.explain(Extractor(device=device, **changes).stages, document)
    if as_json:
        rows = [
            k._asdict() | {"occurrences": n, "signals": signals}
            for k, n, signals in explained.phrases
        ]
        print(json.dumps({"id": record.id, "keyphrases": rows}))
    else:
        print(escaped(record.id))
        for keyphrase, occurrences, signals in explained.phrases:
            print(f"\n{keyphrase.score:.2f}  {escaped(keyphrase.phrase)}  (×{occurrences})")
            for name in sorted(signals, key=lambda name: -abs(signals[name]))[:SIGNALS_SHOWN]:
                print(f"      {signals[name]:+.3f}  {name}")
    if graphml:
        import networkx

        with writing(graphml):
            networkx.write_graphml(explained.graph(), graphml)
    if plot:
        with writing(plot):
            explanation.draw(explained.graph(), plot)


@app.command()
def train_phrases(
    files: Files,
    output: Annotated[Path, Option(help="The file to write.")] = Path("phrases.bin"),
    language: Annotated[LanguageCode, Option(help="The text's language.")] = "en",
    dimensions: Annotated[int, Option(min=2, max=1024, help="The size of each vector.")] = 100,
    epochs: Annotated[int, Option(min=1, help="Passes over the corpus.")] = 10,
) -> None:
    """Train Key2Vec's phrase vectors on your own documents."""
    from rich.console import Console
    from rich.progress import track

    from indexer.extraction.papers.phrase_vectors import train
    from indexer.text.languages import LANGUAGES

    if output.exists():
        raise IndexerError(f"{output} exists, and an index may use it: choose another --output.")
    problems = Problems()
    pairs = documents(read(files, on_error=problems), on_error=problems)
    corpus = (pair[1] for pair in track(pairs, "Parsing", console=Console(stderr=True)))
    with writing(output):
        size = train(corpus, LANGUAGES[language], output, dimensions=dimensions, epochs=epochs)
    print(f"Trained {size:,} vectors. Use them with: --method key2vec --phrase-vectors {output}")
    problems.raise_if_any()


@evaluate.command()
@extraction_flags
def keyphrases(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help='Documents with a "keyphrases" field.')
    ],
    *,
    changes: Changes,
    method: Annotated[
        list[str] | None,
        Option(help="Methods: repeated, comma-separated, or all.  [default: default]"),
    ] = None,
    plot: PlotFlag = None,
    device: DeviceFlag = "auto",
    jobs: Annotated[int, Option(min=1, help="Processes to extract with.")] = 1,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON per file and method.")
    ] = False,
) -> None:
    """Precision, recall and F1 at 5, 10 and 15 against labelled keyphrases."""
    require_extra("evaluate", "nltk", "indexer evaluate")
    from rich.console import Console

    from indexer import Extractor
    from indexer.evaluation import keyphrase_report
    from indexer.evaluation.keyphrases import CUTOFFS, evaluate
    from indexer.reading.labels import read_labelled

    require_picture(plot)
    names = (
        ",".join(method or [Options().method])
        .replace("all", ",".join(get_args(MethodName)))
        .split(",")
    )
    settings = [Options(**{"top": max(CUTOFFS), **changes, "method": n.strip()}) for n in names]
    results = []
    for file, labelled in [(file, read_labelled(file)) for file in files]:
        for options in settings:
            with Extractor(options, device=device, jobs=jobs) as extractor:
                results.append(evaluate(extractor, file, labelled))
    if as_json:
        print(*map(keyphrase_report.as_json, results), sep="\n")
    else:
        Console().print(*keyphrase_report.tables(results))
    if plot:
        with writing(plot):
            keyphrase_report.plot(results, plot)


def require_picture(path: Path | None) -> None:
    if path:
        require_extra("plot", "matplotlib", "--plot")
        if path.suffix.lower() not in PICTURES:
            raise IndexerError(f"Cannot draw to {path}: end its name in {', '.join(PICTURES)}.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IndexerError(f"Cannot write {path}: {error.strerror}.") from error
