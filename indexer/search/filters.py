"""Filtering and counting by the owner's keyword and date fields."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from indexer.core.printing import printable
from indexer.search.collection import Collection
from indexer.search.fields import FilterField
from indexer.search.model import BadRequest, FieldFacet, FieldValue, Json
from indexer.search.query import combined

VALUES = 10
MOST_MONTHS = 36
"""A longer trend goes by years."""
PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")

Chosen = dict[FilterField, list[str]]


def chosen_values(collection: Collection, where: Sequence[str]) -> Chosen:
    """Parse filters such as `author=Ada`, `published=2024` and `published=2020..2024-06`."""
    chosen: Chosen = defaultdict(list)
    for each in dict.fromkeys(where):
        name, has_value, value = each.partition("=")
        if not has_value or name not in collection.filter_fields:
            known = ", ".join(collection.filter_fields) or "none"
            raise BadRequest(
                f"{printable(each, 80)!r} is no filter: write FIELD=VALUE. The fields are: {known}."
            )
        chosen[collection.filter_fields[name]].append(value)
    return dict(chosen)


def clauses(chosen: Chosen, *, but: FilterField | None = None) -> list[Json]:
    """A hit needs one of the values of each field."""
    return [
        combined(should=[_within(field, value) for value in values])
        if field.is_date
        else {"terms": {field.path: values}}
        for field, values in chosen.items()
        if field != but
    ]


def count(collection: Collection, scope: list[Json], chosen: Chosen) -> list[FieldFacet]:
    """Each field's values, each with the hits that choosing it alone in that field would give."""
    fields = list(collection.filter_fields.values())
    bodies = [
        _counting(field, [*scope, *clauses(chosen, but=field)], chosen.get(field, []))
        for field in fields
    ]
    facets = []
    for field, answer in zip(fields, collection.search_many(bodies), strict=True):
        picked, found = chosen.get(field, []), answer["aggregations"]
        counts = _counts(field, found)
        if field.is_date:
            counts = _years_and_months(counts, picked)
        elif found["values"]["doc_count_error_upper_bound"]:
            # Each shard reports only its own commonest values, so their sums can fall short.
            again = _counting(field, [*scope, *clauses(chosen, but=field)], list(counts))
            counts = _picked_counts(collection.search(again)["aggregations"], list(counts))
        counts |= _picked_counts(found, picked)
        values = [FieldValue(value, number, value in picked) for value, number in counts.items()]
        facets.append(FieldFacet(field.name, "date" if field.is_date else "keyword", values))
    return facets


def trend(collection: Collection, scope: list[Json], field: FilterField) -> list[FieldValue]:
    """The hits of each month or year from the first to the last, empty ones too."""
    months = _counts(field, collection.search(_counting(field, scope, []))["aggregations"])
    if not months:
        return []
    first, last = (int(month[:4]) * 12 + int(month[5:]) - 1 for month in (min(months), max(months)))
    periods = [f"{number // 12:04}-{number % 12 + 1:02}" for number in range(first, last + 1)]
    if len(periods) > MOST_MONTHS:
        periods, months = list(dict.fromkeys(each[:4] for each in periods)), _by_year(months)
    return [FieldValue(period, months.get(period, 0), False) for period in periods]


def _counting(field: FilterField, scope: list[Json], picked: list[str]) -> Json:
    values: Json = {"terms": {"field": field.path, "size": VALUES}}
    if field.is_date:
        monthly = {"calendar_interval": "month", "format": "uuuu-MM", "min_doc_count": 1}
        values = {"date_histogram": {"field": field.path, **monthly}}
    each = [clause for value in picked for clause in clauses({field: [value]})]
    aggregations = {"values": values} | ({"picked": {"filters": {"filters": each}}} if each else {})
    return {"query": combined(filter=scope), "size": 0, "aggs": aggregations}


def _counts(field: FilterField, found: Json) -> dict[str, int]:
    """The hits of each value or month. No filter can name a year that lacks four digits."""
    buckets = found["values"]["buckets"]
    counts = {str(each.get("key_as_string", each["key"])): each["doc_count"] for each in buckets}
    return {key: n for key, n in counts.items() if not field.is_date or PERIOD.fullmatch(key)}


def _picked_counts(found: Json, picked: list[str]) -> dict[str, int]:
    buckets = found["picked"]["buckets"] if picked else []
    return {value: each["doc_count"] for value, each in zip(picked, buckets, strict=True)}


def _by_year(months: dict[str, int]) -> dict[str, int]:
    years: Counter[str] = Counter()
    for month, number in months.items():
        years[month[:4]] += number
    return years


def _years_and_months(months: dict[str, int], picked: list[str]) -> dict[str, int]:
    """Newest first. The months are listed under the year that is chosen, or is the only one."""
    years = _by_year(months)
    opened = {value[:4] for value in picked} if len(years) > 1 else set(years)
    listed = {**years, **{month: number for month, number in months.items() if month[:4] in opened}}
    # "~" sorts after "-", which puts each year above its months.
    return {each: listed[each] for each in sorted(listed, key=lambda k: f"{k}~", reverse=True)}


def _within(field: FilterField, value: str) -> Json:
    first, is_range, last = value.partition("..")
    bounds = {"gte": _period(first)[0]} if first or not is_range else {}
    if last or not is_range:
        bounds["lt"] = _period(last or first)[1]
    days = {name: day.isoformat() for name, day in bounds.items()}
    return {"range": {field.path: {**days, "format": "strict_date"}}}


def _period(text: str) -> tuple[date, date]:
    """The first day of a year, month or day, and the first day after it."""
    try:
        if not (found := PERIOD.fullmatch(text)):
            raise ValueError
        start = date(*(int(part or 1) for part in found.groups()))
        if found[3]:
            return start, start + timedelta(1)
        return start, (start + timedelta(31 if found[2] else 366)).replace(day=1)
    except ValueError, OverflowError:
        raise BadRequest(
            f"{printable(text, 40)!r} is no date: write 2024, 2024-06, 2024-06-30 or FROM..TO."
        ) from None
