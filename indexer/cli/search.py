"""Searching, serving searches and measuring them."""

import gc
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from indexer.cli.options import Changes, DeviceFlag, JobsFlag, extraction_flags
from indexer.core.errors import require_extra

if TYPE_CHECKING:
    from indexer.search import Searcher

app = Typer()
evaluate = Typer()

FilterFields = Annotated[
    list[str] | None, Option(help="A keyword or date field to show and filter by. May be repeated.")
]
LinkField = Annotated[str | None, Option(help="The field with the address of the original.")]
SearchFields = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD[^WEIGHT]",
        help="A further field to search, or a weight for one, as in title^2. May be repeated.",
    ),
]


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector away from imports, which take most of a search's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Modules are never garbage, so later collections can skip them too.
        gc.enable()


@app.command()
def search(
    index: Annotated[str, Argument(help="An index or alias.")],
    query: Annotated[str, Argument(help="Plain words. Leave out to browse.")] = "",
    facet: Annotated[
        list[str] | None, Option(help="Keep hits with this topic or keyphrase. May be repeated.")
    ] = None,
    match: Annotated[
        Literal["all", "any"], Option(help="Whether a hit needs every --facet.")
    ] = "all",
    where: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=VALUE",
            help="Keep hits with this value, or date (2024, 2024-06, FROM..TO). May be repeated.",
        ),
    ] = None,
    like: Annotated[str, Option(help="Find documents like the one with this id.")] = "",
    size: Annotated[int, Option(min=0, help="Hits per page.")] = 10,
    page: Annotated[int, Option(min=1)] = 1,
    order: Annotated[
        Literal["count", "significance"], Option(help="How facets are chosen.")
    ] = "count",
    facet_size: Annotated[int, Option(min=0, max=1000, help="Facets to offer.")] = 10,
    facet_text: Annotated[
        str, Option(help="Offer only facets with a word that starts with this.")
    ] = "",
    filter_field: FilterFields = None,
    link_field: LinkField = None,
    search_field: SearchFields = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    show_query: Annotated[bool, Option("--show-query", help="Print the query DSL.")] = False,
) -> None:
    """Search an index, with boosted index terms and facets."""
    with quick_imports():
        from indexer.search import SearchRequest

    request = SearchRequest(
        query=query,
        facets=tuple(facet or ()),
        match=match,
        where=tuple(where or ()),
        like=like,
        page=page,
        size=size,
        order=order,
        facet_size=facet_size,
        facet_text=facet_text,
    )
    filtered = [*(filter_field or ()), *(each.partition("=")[0] for each in where or ())]
    searcher = _searcher(index, filtered, link_field, search_field)
    if show_query:
        print(f"POST /{searcher.collection.name}/_search", file=sys.stderr)
        print(json.dumps(searcher.dsl(request), indent=2))
        return
    results = searcher.search(request)
    if results.truncated:
        print("The query is too long, so only its start was searched for.", file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(results)))
    else:
        from indexer.search import display

        display.show(results, request)


@app.command()
def show(
    index: Annotated[str, Argument(help="An index or alias.")],
    id: Annotated[str, Argument(help="The document's id.")],
    query: Annotated[str, Argument(help="Words to mark in it.")] = "",
    filter_field: FilterFields = None,
    link_field: LinkField = None,
    search_field: SearchFields = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Print a document with its topics, and the documents that are most like it."""
    from indexer.search.display import show_page

    page = _searcher(index, filter_field, link_field, search_field).document(id, query)
    if as_json:
        print(json.dumps(asdict(page)))
    else:
        show_page(page)


def _searcher(
    index: str, filters: list[str] | None, link: str | None, searched: list[str] | None
) -> Searcher:
    with quick_imports():
        from indexer.cluster.client import connect
        from indexer.search import OwnFields, Searcher

    own = OwnFields.parse(filters=filters or (), link=link, searched=searched or ())
    searcher = Searcher(connect(), index, own)
    own.require_known([searcher.collection.mapped])
    return searcher


@app.command()
def serve(
    indices: Annotated[
        list[str] | None,
        Argument(metavar="[INDEX]...", help="[default: every index that has index terms]"),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. Anyone who reaches it can search.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port. 0 picks a free one.")] = 8000,
    filter_field: FilterFields = None,
    link_field: LinkField = None,
    search_field: SearchFields = None,
    timeout: Annotated[
        float, Option(min=0.1, help="Seconds to wait for the search server's answer.")
    ] = 5,
) -> None:
    """Serve a read-only HTTP API and a search page."""
    from indexer import web
    from indexer.cluster.client import connect
    from indexer.search import OwnFields

    own = OwnFields.parse(filters=filter_field or (), link=link_field, searched=search_field or ())
    web.serve(connect(), indices or [], host=host, port=port, own=own, timeout=timeout)


@evaluate.command("search")
@extraction_flags
def evaluate_search(
    folder: Annotated[Path, Argument(help="A corpus, queries and judgments in BEIR's layout.")],
    changes: Changes,
    runs: Annotated[Path | None, Option(help="A folder to write TREC run files to.")] = None,
    sweep: Annotated[bool, Option("--sweep", help="Also try a range of boosts.")] = False,
    save: Annotated[
        str | None, Option(metavar="INDEX", help="Sweep, and store the best boost in this index.")
    ] = None,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure how much index terms improve search, against plain BM25."""
    require_extra("evaluate", "pytrec_eval", "indexer evaluate")
    from indexer.cluster.client import connect
    from indexer.enrichment.pool import LocalPool
    from indexer.evaluation import retrieval, retrieval_metrics, retrieval_report
    from indexer.evaluation.retrieval_data import Dataset

    dataset, client = Dataset.load(folder), connect()
    if save:
        # A boost suits the kind of phrases that it was measured on.
        changes = retrieval.options_of(client, save) | changes
    # Treat SIGTERM like Ctrl-C, so that the scratch index is deleted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        LocalPool(jobs=jobs, device=device) as pool,
        retrieval.scratch_index(client, dataset.records(), changes, pool) as searcher,
    ):
        found = retrieval.runs(searcher, dataset)
        swept = retrieval.sweep(searcher, dataset) if sweep or save else {}
    scores = retrieval_metrics.compare(found, dataset.judgments)
    if as_json:
        report = {"queries": len(dataset.queries), "systems": scores, "sweep": swept}
        print(json.dumps(report, default=asdict))
    else:
        print(retrieval_report.scores_table(scores))
        if swept:
            print(f"\n{retrieval_report.sweep_table(swept, retrieval.best_boost(swept))}")
    if runs:
        retrieval_metrics.write_runs(found, runs)
    if save:
        retrieval.save_boost(client, save, boost := retrieval.best_boost(swept))
        print(f"Searches of {save} now use boost {boost:g}.", file=sys.stderr)
