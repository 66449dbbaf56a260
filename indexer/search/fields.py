"""The owner's own fields that a search may use. No other field is ever searched or shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from indexer.cluster.texts import STRING_TYPES
from indexer.core.errors import IndexerError
from indexer.core.printing import printable

DATE_TYPES = ("date", "date_nanos")
VALUE_TYPES = ("keyword", "constant_keyword", "boolean", "long", "integer", "short", "byte")
MAX_WEIGHT = 100

Mapped = Mapping[str, Mapping[str, Any]]
"""The definition of each field, by its dotted path."""


class FilterField(NamedTuple):
    name: str
    path: str
    """The field or multi-field that has the values in a form that can be counted."""
    is_date: bool


@dataclass(frozen=True, kw_only=True)
class OwnFields:
    filters: tuple[str, ...] = ()
    """Keyword and date fields to filter by. The first date also gives trends."""
    link: str | None = None
    """The field that holds the address of the original."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Further fields to search, and those that are searched anyway but with another weight."""

    @classmethod
    def parse(
        cls, *, filters: Iterable[str] = (), link: str | None = None, searched: Iterable[str] = ()
    ) -> OwnFields:
        """Each of `searched` is a name, or a name and a weight as in `title^2`."""
        weights = dict(map(_weighted, searched))
        return cls(filters=tuple(dict.fromkeys(filters)), link=link, weights=weights)

    def filter_fields(self, mapped: Mapped) -> dict[str, FilterField]:
        """Those that this index has, by name."""
        found = (_filter_field(name, mapped) for name in self.filters)
        return {each.name: each for each in found if each}

    def searched(self, mapped: Mapped) -> list[str]:
        return [name for name in self.weights if mapped.get(name, {}).get("type") in STRING_TYPES]

    def require_known(self, indices: Sequence[Mapped]) -> None:
        """Raise if none of the indices can use one of the fields."""
        every = {path: definition for mapped in indices for path, definition in mapped.items()}
        strings = [name for name in every if every[name].get("type") in STRING_TYPES]
        filterable = [name for name in every if any(_filter_field(name, each) for each in indices)]
        for flag, wanted, usable in (
            ("--filter-field or --where", self.filters, filterable),
            ("--search-field", self.weights, strings),
            ("--link-field", filter(None, [self.link]), strings),
        ):
            if unknown := [name for name in wanted if name not in usable]:
                choices = (
                    printable(", ".join(sorted(each for each in usable if each[0] != "_")), 1000)
                    or "none"
                )
                raise IndexerError(f"{flag} cannot take {unknown[0]!r}. It can take: {choices}.")


def _weighted(given: str) -> tuple[str, float]:
    name, has_weight, weight = given.partition("^")
    try:
        if 0 < (number := float(weight) if has_weight else 1.0) <= MAX_WEIGHT:
            return name, number
    except ValueError:
        pass
    raise IndexerError(f"The weight in {given!r} must be above 0 and at most {MAX_WEIGHT}.")


def _filter_field(name: str, mapped: Mapped) -> FilterField | None:
    parents = (name[:place] for place, character in enumerate(name) if character == ".")
    if name not in mapped or any(mapped[each].get("type") == "nested" for each in parents):
        return None
    own = mapped[name]
    forms = {name: own, **{f"{name}.{part}": each for part, each in own.get("fields", {}).items()}}
    for kinds in (DATE_TYPES, VALUE_TYPES):
        for path, definition in forms.items():
            if definition.get("type") in kinds and definition.get("doc_values", True):
                return FilterField(name, path, is_date=kinds is DATE_TYPES)
    return None
