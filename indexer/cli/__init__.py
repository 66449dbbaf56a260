"""The `indexer` command. Commands import what they need when they run, so help is instant."""

import io
import sys

import typer

from indexer.cli import extract, indexing, local, phrases, search, vocabulary
from indexer.core import logs
from indexer.core.errors import IndexerError

app = typer.Typer(
    help="Keyphrases as boosted, facetable index terms for Elasticsearch and OpenSearch.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (local, extract, indexing, search, vocabulary, phrases):
    app.add_typer(group.app)

evaluate = typer.Typer(help="Measure quality against labelled data.", no_args_is_help=True)
evaluate.add_typer(phrases.evaluate)
evaluate.add_typer(vocabulary.evaluate)
evaluate.add_typer(search.evaluate)
app.add_typer(evaluate, name="evaluate")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may be ASCII.
    try:
        logs.configure()
        app()
    except IndexerError as error:
        sys.exit(f"Error: {error}")
