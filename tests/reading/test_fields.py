import itertools

import pytest

from indexer import Document, IndexerError
from indexer.core.documents import MAX_CHARACTERS
from indexer.reading import BadRecord, Record, documents
from indexer.reading.labels import labels

PROSE = "Clay hardens slowly in a hot kiln."


def document(fields, chosen=None):
    [(_, found)] = documents([Record("1", fields, "a.jsonl", 4)], chosen)
    return found


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"Title": "Kilns", "BODY": "Clay"}, Document("Clay", "Kilns")),
        ({"body": "Glaze", "abstract": "Clay"}, Document("Clay\n\nGlaze")),
        ({"text": "Clay", "content": "Clay"}, Document("Clay")),
        ({"title": "Kilns", "text": None}, Document("", "Kilns")),
        ({"text": ["Clay", None, "Glaze"]}, Document("Clay\n\nGlaze")),
        ({"text": "", "note": PROSE}, Document("")),
        ({"title": "Kilns", "texte": PROSE, "kind": "craft"}, Document(PROSE, "Kilns")),
        (
            {"title": "Kilns", "keyphrases": PROSE, "authorNames": PROSE, "meta": {"text": PROSE}},
            Document("", "Kilns"),
        ),
    ],
)
def test_automatic_choice(fields, expected):
    assert document(fields) == expected


def test_chosen_paths_reach_through_objects_arrays_and_dotted_names():
    fields = {
        "text": "no",
        "a": {"title": "Kilns"},
        "b": [{"c": "Clay"}, {"c": "Ash"}],
        "d.e": "Oak",
    }
    assert document(fields, ["a.title", "b.c", "d.e"]) == Document("Clay\n\nAsh\n\nOak", "Kilns")


def test_a_misspelt_field_is_an_error_even_beside_a_good_one():
    with pytest.raises(IndexerError, match="No record has the field 'titel'"):
        document({"title": "Kilns", "text": "Clay"}, ["titel", "text"])


def test_a_field_that_no_record_has_stops_an_endless_input():
    endless = itertools.repeat(Record("1", {"text": "Clay"}, "stdin", 1))
    with pytest.raises(IndexerError, match="None of the first 100 records"):
        list(documents(endless, ["body"], on_error=lambda error: None))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"id": "1", "keyphrases": [PROSE]}, "No text field.*has: id, keyphrases"),
        ({"text": {"en": PROSE}}, "'text' holds an object"),
        ({"title": "a", "text": "b" * MAX_CHARACTERS}, "The text has 5,000,001 characters"),
    ],
    ids=["no text", "object", "too long"],
)
def test_refusals_name_the_record(fields, message):
    with pytest.raises(BadRecord, match=f"a.jsonl:4: {message}"):
        document(fields)


@pytest.mark.parametrize(
    "cell", ["clay,kilns", "clay;kilns;", "['clay', 'kilns']", '["clay", "kilns"]']
)
def test_a_cell_of_keyphrases_however_it_is_written(cell):
    assert labels(Record("1", {"Keywords": cell}, "a.csv", 2)) == ["clay", "kilns"]
