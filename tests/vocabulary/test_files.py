"""Vocabulary files: our own, as spreadsheets save it, and controlled ones."""

import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer import IndexerError
from indexer.vocabulary import Concept, Vocabulary, read_vocabulary, spreadsheet
from indexer.vocabulary.curation import relearnt, with_edits
from tests.shared_data import SHARED, needs_data

OWN = Vocabulary(
    (
        Concept("cafés", ("cafés", "coffee shop"), 120, 9),
        Concept("fridge", ("fridge",), 110, 5),
        Concept("refrigerator", ("refrigerator",), 115, 4),
        Concept("chapter one", ("chapter one",), 90, 3),
    )
)
TURTLE = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
:all a skos:ConceptScheme ; skos:prefLabel "Cats"@en .
:pets skos:prefLabel "Pets"@en-GB ; skos:narrower :cat .
:cat skos:prefLabel "Katze"@de, "Domestic cat"@en ; skos:altLabel "House cat"@en, "Kitten"@de .
:old skos:prefLabel "Moggy"@en ; <http://www.w3.org/2002/07/owl#deprecated> true .
"""
XML = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
         xmlns:skos="http://www.w3.org/2004/02/skos/core#">
  <skos:Concept rdf:about="urn:x:pets"><skos:prefLabel xml:lang="en">Pets</skos:prefLabel>
  </skos:Concept>
  <skos:Concept rdf:about="urn:x:cat"><skos:prefLabel xml:lang="en">Domestic cat</skos:prefLabel>
    <skos:altLabel>House cat</skos:altLabel><skos:broader rdf:resource="urn:x:pets"/></skos:Concept>
</rdf:RDF>"""


def as_csv(vocabulary):
    spreadsheet.write(vocabulary, text := io.StringIO())
    return text.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace(",", ";"),
        lambda text: text.replace(",", "\t").replace("label", "Label").replace("120", "120.00"),
        lambda text: "Our topics,,,,,\n,,,,,\n" + text + ",,,,,\n",
        lambda text: text + "Total,,21,,435,\n",
        lambda text: text + "\nErgebnis,,,,,4\n",
    ],
)
def test_our_file_survives_a_spreadsheet(from_text, saved):
    found = from_text(saved(as_csv(OWN)))
    assert (found.concepts, found.edition, found.is_closed) == (OWN.concepts, OWN.id, False)


def test_a_variant_with_a_comma_stays_one_variant(from_text):
    inverted = Vocabulary((Concept("Economics, applied", ("Economics, applied",)),))
    [found] = from_text(as_csv(inverted)).concepts
    assert found[:2] == ("Economics, applied", ("Economics applied",))


@given(st.from_regex(r"\A[-=+@'a1/\"]{1,5}\Z") | st.sampled_from(["TRUE", "mar-1", "1e5"]))
def test_no_cell_becomes_a_formula(label):
    _, row = csv.reader(io.StringIO(as_csv(Vocabulary((Concept(label, (label,)),)))))
    assert not any(cell.startswith(("=", "+", "-", "@")) or cell == "TRUE" for cell in row)
    assert spreadsheet.concept_of(dict(zip(spreadsheet.COLUMNS, row, strict=True)))[:2] == (
        label,
        (label,),
    )


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (as_csv(OWN), "cp1252", "vocabulary:2.*CSV UTF-8"),
        (as_csv(OWN).replace("110", "high"), "utf-8", "vocabulary:3: The worth"),
        ("@prefix a: <b:> . a:x a:y", "utf-8", "not valid Turtle"),
        ("\n", "utf-8", "no terms"),
        ('{\n"@context": {}}', "utf-8", "JSON is not read"),
        (gzip.compress(b"bees\nwasps\n", mtime=0)[:-9].decode("latin-1"), "latin-1", "Cannot read"),
    ],
)
def test_a_bad_file_names_the_cause(from_text, text, encoding, cause):
    with pytest.raises(IndexerError, match=cause):
        from_text(text, encoding)


def test_edits_rename_merge_block_and_add_and_outlive_learning(from_text, topics):
    lines = as_csv(OWN).replace("refrigerator,", "fridge,", 1).splitlines()
    edited = from_text("\n".join([lines[0], *lines[2:], "chapter *,,,x", "oat milk"]))
    grown = Vocabulary((*OWN.concepts, Concept("tea", ("tea",))))
    result = with_edits(grown, edited, OWN)
    newer = (Concept("coffee shop", ("coffee shop",)), Concept("chapter two", ("chapter two",)))
    for vocabulary in (result, relearnt(result, Vocabulary((*grown.concepts, *newer)))):
        assert [each.label for each in vocabulary.active] == ["fridge", "oat milk", "tea"]
        found = topics(vocabulary, "We keep oat milk in cafés.", "Refrigerators")
        assert sorted(found) == ["fridge", "oat milk"]


def test_a_file_that_was_not_edited_changes_nothing(from_text):
    assert with_edits(OWN, from_text(as_csv(OWN)), OWN).id == OWN.id


def test_an_acronym_does_not_match_the_ordinary_word(from_text, topics):
    for text in ("label,variants\nOR\nCAT\nGPU", "OR\nCAT\nGPU"):
        assert topics(from_text(text), "A cat or a dog sat on the gpu.") == ["GPU"]
        assert topics(from_text(text), "We book a CAT scan.") == ["CAT"]


@pytest.mark.parametrize(
    "text",
    [
        "Term\nrobot control\n\noptimisation\nlearning (artificial intelligence)\nships\n",
        '"robot control",,\noptimisation,,\nlearning (artificial intelligence),,\nships,,\n',
    ],
)
def test_a_list_is_closed_and_matches_by_stems(from_text, topics, text):
    vocabulary = from_text(text)
    found = topics(vocabulary, "We cover optimization.", "Optimization in the control of robots")
    assert vocabulary.is_closed and len(vocabulary.concepts) == 4
    assert sorted(found) == ["optimisation", "robot control"]


@pytest.mark.parametrize(
    "text",
    [
        "cats, wild\ntopics\n",
        "Our list\n\nTerms\ncats,\u00a0wild\ntopics\n",
        'sep=,\nterm,Remarks\n"cats, wild",new\n,\ntopics,\n',
        "Our list;\n;\nNo.;Label\n1;cats, wild\n2;topics\n",
    ],
)
def test_a_list_is_the_same_with_a_title_a_header_or_more_columns(from_text, text):
    assert [each.label for each in from_text(text).concepts] == ["cats, wild", "topics"]


@pytest.mark.parametrize(
    "text",
    [
        "<urn:x:cat>\tCats, wild\t12.3\n",
        "Our list\nURI\tName\n<urn:x:cat> \tCats, wild\n<urn:x:dog>\t\n",
        '"<urn:x:cat>"\t"Cats, wild"\n',
        "<urn:x:cat>;Cats, wild\n",
        'uri,label\nurn:x:cat,"Cats, wild"\n',
        "Cats, wild\t<urn:x:cat>\n",
    ],
)
def test_annifs_tsv_gives_uris_however_it_is_saved(from_text, text):
    [concept] = from_text(text).concepts
    assert (concept.uri, concept.label) == ("urn:x:cat", "Cats, wild")


@pytest.mark.parametrize(
    "text",
    [
        TURTLE,
        XML,
        XML.replace("Domestic cat", "\n  Domestic\n  cat\n"),
        TURTLE + ':cat skos:prefLabel ""@en .',
    ],
)
def test_skos(from_text, topics, text):
    vocabulary = from_text(text)
    assert topics(vocabulary, "Two house cats sleep.") == ["Domestic cat"]
    assert topics(vocabulary, "A kitten and a moggy.") == []
    assert vocabulary.find("urn:x:cat").label == "Domestic cat" and len(vocabulary.concepts) == 2
    assert vocabulary.with_ancestors(["Domestic cat"]) == ["Domestic cat", "Pets"]


def test_skos_with_a_statement_about_a_statement(from_text):
    text = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
    <urn:x:cat> skos:prefLabel "Cat" {| <urn:x:source> "a dictionary" |} ."""
    assert [each.label for each in from_text(text).concepts] == ["Cat"]


@needs_data
@pytest.mark.slow
def test_the_stw_thesaurus_loads_and_assigns(topics):
    stw = read_vocabulary(SHARED / "data/vocabulary/stw-skos.ttl.gz")
    text = "The central bank raised interest rates to curb inflation."
    assert {"Monetary policy", "Central bank"} <= set(topics(stw, text, "Monetary policy"))


def test_a_count_that_a_spreadsheet_has_mangled_does_no_harm(from_text):
    [concept] = from_text("label,variants,documents,worth\nbees,bees,1.2E+03,90\n").concepts
    assert (concept.documents, concept.worth) == (0, 90)


@pytest.mark.parametrize(("kept", "lost"), [("label", "variants"), ("variants", "label")])
def test_our_own_file_without_a_column_is_not_taken_for_a_list(from_text, kept, lost):
    with pytest.raises(IndexerError, match=f"column '{lost}' is missing"):
        from_text(f"{kept},documents,worth\nbees,12,90\n")


def test_a_topic_without_variants_is_no_total(from_text):
    added = from_text(as_csv(OWN) + f"total,,0\ntea,,,,150\nmilk,,21,,,{OWN.id}\n")
    assert [each.label for each in added.concepts[4:]] == ["total", "tea", "milk"]
    assert len(from_text("label,variants,documents\ntea,,2\nmilk,,2\n").concepts) == 2


def test_a_bare_term_may_be_added_to_annifs_tsv(from_text):
    found = from_text("<urn:x:cat>\tCats\n<urn:x:eel>\nDogs\n").concepts
    assert [(each.label, each.uri) for each in found] == [("Cats", "urn:x:cat"), ("Dogs", "")]


@pytest.mark.parametrize("no", ["-", "No", "nee", "NÃO", "否", "FALSE"])
def test_no_in_any_of_our_languages_does_not_block(from_text, no):
    found = from_text(f"label,variants,blocked\nbees,,{no}\nwasps,,x\n")
    assert [each.label for each in found.active] == ["bees"]
