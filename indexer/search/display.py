"""Results on a terminal. Everything from the index is printed as text, never as markup or codes."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from indexer.core.printing import printable
from indexer.search.model import Hit, Page, Results, SearchRequest


def show(results: Results, request: SearchRequest) -> None:
    console = _console()
    heading = f"{results.total:,} {'result' if results.total == 1 else 'results'}"
    if results.like:
        heading += f" like {results.like}"
    if results.filters:
        joint = " and " if request.match == "all" else " or "
        heading += " with " + joint.join(f'"{facet.label}"' for facet in results.filters)
    if request.where:
        heading += " where " + ", ".join(request.where)
    console.print(printable(heading), style="bold")
    for rank, hit in enumerate(results.hits, (request.page - 1) * request.size + 1):
        console.print()
        _show_hit(console, rank, hit)
    counts = [(each.label, results.widened.get(each.key, each.count)) for each in results.facets]
    _show_counts(console, "Facets", counts)
    for field in results.fields:
        _show_counts(console, field.name, [(each.value, each.count) for each in field.values])


def show_page(page: Page) -> None:
    console = _console()
    console.print(_marked(page.hit.highlight.title, "bold"))
    for line in _details(page.hit):
        console.print(line)
    for paragraph in page.paragraphs:
        console.print()
        console.print(_marked(paragraph))
    if page.similar:
        console.print("\nSimilar documents", style="bold")
    for each in page.similar:
        console.print(
            Text.assemble("  ", printable(each.title), (f"  [{printable(each.id)}]", "dim"))
        )


def _console() -> Console:
    return Console(highlight=False, markup=False, emoji=False)


def _show_counts(console: Console, heading: str, counts: list[tuple[str, int]]) -> None:
    if counts:
        console.print(f"\n{printable(heading)}", style="bold")
        width = len(f"{max(count for _, count in counts):,}") + 2
        for label, count in counts:
            console.print(f"{count:>{width},}  {printable(label)}")


def _show_hit(console: Console, rank: int, hit: Hit) -> None:
    title = _marked(hit.highlight.title, "bold")
    details = f"{'  ' * bool(title)}[{printable(hit.id)}]  {hit.score:.2f}"
    console.print(Text.assemble(f"{rank:>2}. ", title, (details, "dim")))
    for line in filter(None, (_marked(hit.highlight.snippet), *_details(hit))):
        console.print(Padding.indent(line, 4))


def _details(hit: Hit) -> list[Text]:
    """Its topics, or its keyphrases if it has none, and then its own fields and its link."""
    labels = [each.label for each in hit.topics] or [each.phrase for each in hit.keyphrases]
    own = [f"{name}: {', '.join(values)}" for name, values in hit.fields.items()]
    lines = ((labels, "cyan"), ([*own, *filter(None, [hit.link])], "dim"))
    return [Text(" · ".join(map(printable, parts)), style) for parts, style in lines if parts]


def _marked(parts: list[str], style: str = "") -> Text:
    styled = ((printable(part, len(part)), "yellow" * (at % 2)) for at, part in enumerate(parts))
    return Text.assemble(*styled, style=style)
