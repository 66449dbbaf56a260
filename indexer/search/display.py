"""Results on a terminal. Everything from the index is printed as text, never as markup or codes."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from indexer.core.printing import printable
from indexer.search.model import Hit, Results, SearchRequest


def show(results: Results, request: SearchRequest) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    heading = f"{results.total:,} {'result' if results.total == 1 else 'results'}"
    if results.like:
        heading += f" like {results.like}"
    if results.filters:
        joint = " and " if request.match == "all" else " or "
        heading += " with " + joint.join(f'"{facet.label}"' for facet in results.filters)
    console.print(printable(heading), style="bold")
    for rank, hit in enumerate(results.hits, (request.page - 1) * request.size + 1):
        console.print()
        _show_hit(console, rank, hit)
    if results.facets:
        console.print("\nFacets", style="bold")
        width = max(len(f"{facet.count:,}") for facet in results.facets) + 2
        for facet in results.facets:
            console.print(f"{facet.count:>{width},}  {printable(facet.label)}")


def _show_hit(console: Console, rank: int, hit: Hit) -> None:
    title = _marked(hit.highlight.title, "bold")
    details = f"{'  ' * bool(title)}[{printable(hit.id)}]  {hit.score:.2f}"
    console.print(Text.assemble(f"{rank:>2}. ", title, (details, "dim")))
    phrases = " · ".join(printable(each.phrase) for each in hit.keyphrases)
    for line in filter(None, (_marked(hit.highlight.snippet), Text(phrases, "cyan"))):
        console.print(Padding.indent(line, 4))


def _marked(parts: list[str], style: str = "") -> Text:
    styled = ((printable(part, len(part)), "yellow" * (at % 2)) for at, part in enumerate(parts))
    return Text.assemble(*styled, style=style)
