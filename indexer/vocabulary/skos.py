"""Reading a SKOS vocabulary, in Turtle or RDF/XML."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from indexer.core.errors import require_extra
from indexer.reading.records import Unreadable
from indexer.vocabulary.concepts import Concept

SKOS = "http://www.w3.org/2004/02/skos/core#"
DEPRECATED = "http://www.w3.org/2002/07/owl#deprecated"
PREFERRED, ALTERNATIVE, HIDDEN = (f"{SKOS}{kind}Label" for kind in ("pref", "alt", "hidden"))


def concepts(text: str, language: str, *, is_xml: bool) -> Iterator[Concept]:
    """Each concept is shown by its label in `language`, if it has one."""
    require_extra("skos", "pyoxigraph", "Reading SKOS")
    from pyoxigraph import RdfFormat, Triple, parse

    facts: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    try:
        format = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
        for subject, predicate, value, _ in parse(
            io.StringIO(text), format, base_iri="urn:vocabulary:", lenient=True
        ):
            if isinstance(subject, Triple) or isinstance(value, Triple):
                continue  # A statement about a statement, in RDF-star.
            if predicate.value == f"{SKOS}narrower":
                facts[value.value][f"{SKOS}broader"].append(subject)
            elif predicate.value.startswith(SKOS) or predicate.value == DEPRECATED:
                facts[subject.value][predicate.value].append(value)
            elif value.value in (f"{SKOS}ConceptScheme", f"{SKOS}Collection"):
                facts[subject.value][DEPRECATED].append(None)  # It has a label, but is no concept.
    except SyntaxError as error:
        raise Unreadable(
            f"This is not valid {'RDF/XML' if is_xml else 'Turtle'}: {error.msg}."
        ) from None

    def in_order(labels: list[Any]) -> list[Any]:
        return sorted(
            filter(_text, labels),
            key=lambda each: (_language(each) != language, _language(each), each.value),
        )

    live = {
        uri: known
        for uri, known in facts.items()
        if any(map(_text, known[PREFERRED]))
        and not any(flag is None or flag.value in ("true", "1") for flag in known[DEPRECATED])
    }
    labels = {uri: _text(in_order(known[PREFERRED])[0]) for uri, known in live.items()}
    for uri, known in live.items():
        named = [*in_order(known[PREFERRED]), *in_order(known[ALTERNATIVE] + known[HIDDEN])]
        above = sorted(
            {labels[each.value] for each in known[f"{SKOS}broader"] if each.value in live}
        )
        tags = tuple(map(_language, named))
        yield Concept(
            labels[uri],
            tuple(map(_text, named)),
            uri=uri,
            broader=tuple(above),
            languages=tags,
        )


def _text(label: Any) -> str:
    """A label without the line breaks and indents of the file's layout."""
    return " ".join(label.value.split())


def _language(label: Any) -> str:
    return str(getattr(label, "language", None) or "").partition("-")[0].lower()
