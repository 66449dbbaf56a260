"""`indexer vocabulary` and `indexer evaluate facets`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from indexer.cli.extract import EncodingFlag, FieldsFlag, FormatFlag
from indexer.cli.options import Changes, JobsFlag, VocabularyFileFlag, extraction_flags, field_paths
from indexer.cli.phrases import writing
from indexer.core.errors import IndexerError, require_extra
from indexer.core.options import Options
from indexer.core.printing import escaped
from indexer.reading import Problems, documents, read

if TYPE_CHECKING:
    from indexer.vocabulary import Vocabulary

app = typer.Typer()
evaluate = typer.Typer()
vocabulary = typer.Typer(help="Learn and export a collection's topics.", no_args_is_help=True)
app.add_typer(vocabulary, name="vocabulary")

OutputFlag = Annotated[Path, Option("--output", "-o", help="The CSV file to write.")]
DEFAULT_OUTPUT = Path("vocabulary.csv")


@vocabulary.command()
@extraction_flags
def learn(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="As for extract.")
    ] = None,
    *,
    changes: Changes,
    index: Annotated[
        str | None, Option(help="Learn from this index instead. It is only read.")
    ] = None,
    output: OutputFlag = DEFAULT_OUTPUT,
    fields: FieldsFlag = None,
    format: FormatFlag = None,
    encoding: EncodingFlag = "UTF-8",
) -> None:
    """Learn topics from the documents' own text, with no labels."""
    from indexer.vocabulary import learning

    if bool(files) == bool(index):
        raise IndexerError("Give either files to learn from, or --index.")
    if any(output.resolve() == Path(file).resolve() for file in files or ()):
        raise IndexerError(f"{output} is one of the inputs: choose another --output.")
    problems = Problems()
    if index:
        from indexer.cluster.client import connect
        from indexer.enrichment.choices import Choices
        from indexer.enrichment.planner import Planner
        from indexer.enrichment.topics import learn_from

        planner = Planner(connect(), index, Choices(fields=field_paths(fields), options=changes))
        plan = planner.plan()
        plan.raise_faults(has_others=bool(plan.routes))
        learnt = learn_from(
            planner.client, plan.routes, planner.merger.options(plan.routes[-1].settings)
        )
    else:
        records = read(files or (), format=format, encoding=encoding, on_error=problems)
        texts = (each for _, each in documents(records, field_paths(fields), on_error=problems))
        learnt = learning.learn(texts, Options(**changes))
    if not learnt.concepts:
        raise IndexerError(
            "There is too little text to learn topics from: "
            f"it takes at least {learning.SMALLEST_CORPUS} different documents."
        )
    save(learnt, output)
    problems.raise_if_any()


@vocabulary.command()
def export(
    index: Annotated[str, Argument(help="A source's name or its copy's.")],
    output: OutputFlag = DEFAULT_OUTPUT,
) -> None:
    """Write the vocabulary that an index uses. Edit it, and pass it to reindex --vocabulary."""
    from indexer.cluster.client import connect
    from indexer.search.collection import Collection
    from indexer.search.facets import counted_vocabulary

    collection = Collection.open(connect(), index)
    if not collection.vocabulary:
        raise IndexerError(
            f"{index} has no topics: it is too small to learn from, or needs `--vocabulary learn`."
        )
    save(counted_vocabulary(collection), output)


def save(vocabulary: Vocabulary, output: Path) -> None:
    from indexer.vocabulary import spreadsheet

    with writing(output), output.open("w", encoding="utf-8-sig", newline="") as file:
        spreadsheet.write(vocabulary, file)
    print(f"Wrote {len(vocabulary.concepts):,} topics to {output}.", file=sys.stderr)


@evaluate.command()
@extraction_flags
def facets(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help='Documents with their tags as "keyphrases".')
    ],
    *,
    changes: Changes,
    vocabulary: VocabularyFileFlag = None,
    jobs: JobsFlag = None,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON per file.")] = False,
) -> None:
    """Compare topics with people's tags. Without --vocabulary, each file's own is learnt."""
    require_extra("evaluate", "nltk", "indexer evaluate")
    from indexer import Extractor
    from indexer.evaluation.facets import score_facets
    from indexer.reading.labels import read_labelled
    from indexer.vocabulary import learning, read_vocabulary

    options = Options(**changes)
    given = read_vocabulary(vocabulary, options.main_language) if vocabulary else None
    for file in files:
        labelled = read_labelled(file, keep_unlabelled=True)
        texts = [each.document for each in labelled]
        with Extractor(
            options, vocabulary=given or learning.learn(texts, options), jobs=jobs
        ) as extractor:
            topics = [[topic.label for topic in each.topics] for each in extractor.results(texts)]
        scores = score_facets(labelled, topics)._asdict()
        if as_json:
            print(json.dumps({"file": file, **scores}))
        else:
            print(
                f"{escaped(file)}:", ", ".join(f"{name} {value}" for name, value in scores.items())
            )
