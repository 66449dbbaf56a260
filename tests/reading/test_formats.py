"""Every format, clean and as people really save it. All sample texts are model-written."""

import csv
import gzip
import io
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer import Document, IndexerError
from indexer.reading import BadRecord, documents, json_records, read, text_file

ROWS = [
    {"id": "007", "title": "Café roasting", "text": 'Beans crack; "first crack", then oils.'},
    {"id": "2", "title": "Tides", "text": "The moon pulls.\nThe sea follows."},
    {"id": "3", "title": "Kilns", "text": "Clay hardens."},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **dialect).writerows(
        [rows[0], *(r.values() for r in rows)]
    )
    return out.getvalue()


def read_file(path, content, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    errors = []
    records = list(read([path], on_error=errors.append, **options))
    return records, [str(error).removeprefix(str(path)) for error in errors]


@pytest.fixture
def load(tmp_path):
    return lambda name, content, **options: read_file(tmp_path / name, content, **options)


SAVED_AS = {
    "a.jsonl": LINES,
    "lines.json": LINES,
    "no-suffix": LINES,
    "gaps.ndjson": "\n" + LINES.replace("\n", "\n\n").rstrip(),
    "joined.jsonl": LINES.replace("\n{", "\n\ufeff{"),
    "a.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS, indent=2),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "a.csv": table(),
    "A.CSV": table(quoting=csv.QUOTE_ALL),
    "semicolons.csv": table(delimiter=";"),
    "pipes.csv": table(delimiter="|"),
    "a.tsv": table(delimiter="\t"),
    "tabs.txt": table(delimiter="\t"),
    "hint.csv": "sep=;\n" + table(delimiter=";"),
    "header-case.csv": table().replace("id,title,text", "ID, Title ,TEXT"),
    "title.csv": "Articles, March\nExported for review\n\n" + table(),
    "padded-title.csv": "Title,,\n,,\n" + table() + ",,\n\n",
    "joined.csv": table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
}
BYTES = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("to_bytes", BYTES)
@pytest.mark.parametrize("name", SAVED_AS)
def test_same_records_however_saved(load, name, to_bytes):
    records, errors = load(name, BYTES[to_bytes](SAVED_AS[name]))
    assert errors == []
    assert [record.fields for record in records] == ROWS
    assert [record.id for record in records] == ["007", "2", "3"]


@pytest.mark.parametrize("separator", ",;\t")
def test_header_with_unusual_names(load, separator):
    rows = [{"Nr": str(n), "Avis": "Bon, mais cher; trop, trop petit."} for n in range(3)]
    records, errors = load("a.csv", "Export du jour\n" + table(rows, delimiter=separator))
    assert ([record.fields for record in records], errors) == (rows, [])


def test_one_column(load):
    records, errors = load("a.csv", 'Notes of the week\ntext\n"One, two"\nThree; four\n')
    assert ([r.fields["text"] for r in records], errors) == (["One, two", "Three; four"], [])


def test_tab_separated_text_may_hold_bare_quotes(load):
    records, errors = load("a.tsv", 'id\ttext\n1\t"Go" she said\n2\t"Never closed\n3\tFine\n')
    assert [r.fields["text"] for r in records] == ['"Go" she said', '"Never closed', "Fine"]
    assert errors == []


@pytest.mark.parametrize(
    ("name", "content", "ids", "message"),
    [
        ("a.jsonl", '{"id": "x\n{"id": 2}\n', ["2"], ":1: Invalid JSON"),
        ("a.jsonl", '{"id": 1}\noops\n{"id": 3}', ["1", "3"], ":2: Invalid JSON"),
        ("a.jsonl", '{"id": 1}\n[2]\n{"id": 3}', ["1", "3"], ":2: A record must be a JSON object"),
        ("a.jsonl", '{"id": 1}\n' + "[" * 100_000, ["1"], ":2: The JSON is nested too deeply"),
        ("a.jsonl", '{"id": 1, "id": 2}\n{"id": 3}', ["3"], ":1: The field 'id' comes twice"),
        ("a.jsonl", '{"id": [1]}\n{"id": 3}', ["3"], ":1: The id must be"),
        ("a.jsonl", b'{"id": "caf\xe9"}\n{"id": 3}', ["3"], ":1: Byte 0xe9 is not UTF-8"),
        ("a.json", '[{"id": 1},\n7,\n{"id": 3}]', ["1", "3"], ":2: A record must be"),
        ("a.json", '[{"id": 1},\n{"id":\n?}, {"id": 3}]', ["1"], ":2: Invalid JSON on line 3"),
        ("a.json", '[{"id": 1},\n', ["1"], ":2: The array has no closing ]"),
        ("a.json", '{"data": [{"text": "a"}]}', [], ":1: The documents are wrapped in"),
        ("a.csv", "id,text\n1,a,b\n2,c\n", ["2"], ":2: The header has 2 columns and this row 3"),
        ("a.csv", "id,text\n1\n2,c\n", ["2"], ":2: The header has 2 columns and this row 1"),
        ("a.csv", 'id,text\n1,"open\n2,b\n3,"c"\n', ["2", "3"], ":2: A quoted cell"),
        ("a.csv", "id,text,Text\n1,a,b\n", [], ": The header names the column 'text' twice"),
        ("a.csv", "1,Clay hardens\n2,Tides turn\n", [], ": No header row"),
        ("a.csv", table().encode("utf-16"), [], ": This is not UTF-8 text. If it is UTF-16"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:30], [], ": Could not be read"),
        ("a.md", "---\ntitle: a: b\n---\nText", [], ": The front matter is not valid YAML"),
        ("a.md", "---\na: &a [*a]\n---\nText", [], ": The front matter uses a YAML alias"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_located_and_costs_only_itself(load, name, content, ids, message):
    records, errors = load(name, content)
    assert [record.id for record in records] == ids
    assert len(errors) == 1
    assert errors[0].startswith(message)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_named_encoding(load, encoding):
    records, _ = load("a.csv", table().encode(encoding), encoding=encoding)
    assert [record.fields for record in records] == ROWS


def test_records_over_the_limit_are_refused(load):
    long = "x" * (text_file.MAX_RECORD + 1)
    for name, content, ids in [
        ("a.jsonl", f'{{"id": 1}}\n{{"text": "{long}"}}\n{{"id": 3}}', ["1", "3"]),
        ("a.csv", f"id,text\n2,{long}\n3,c\n", ["3"]),
        ("a.txt", long, []),
    ]:
        records, [error] = load(name, content)
        assert [record.id for record in records] == ids
        assert "over 32,000,000 characters" in error


def test_numbers_keep_every_digit(load):
    [record], _ = load("a.json", '{"price": 0.12345678901234567890123, "n": 123456789012345678901}')
    assert record.fields == {
        "price": Decimal("0.12345678901234567890123"),
        "n": 123456789012345678901,
    }


def test_markdown(load):
    [page], _ = load("a.md", "```\n# not a title\n```\n\nThe *first* kiln\n===\n\nClay hardens.")
    assert page.fields["title"] == "The first kiln"
    assert "kiln" not in page.fields["text"]
    [page], _ = load("b.md", "---\ntitle: Kilns\ntags: [clay]\n---\n# Kilns\n\nClay hardens.")
    assert page.fields["metadata"] == {"tags": ["clay"]}
    assert next(documents([page]))[1] == Document("Clay hardens.", "Kilns")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "---\nTitle: Tide mills\n---\nClay"),
        ("a.md", "---\ntitle:\n---\n# Tide mills\nClay"),
        ("a.html", "<h1>Tide<br>mills</h1>Clay"),
        ("a.html", "<title>Tide mills</title><h1><img alt=Logo></h1>Clay"),
        ("a.html", "<title>Site</title><h1><img alt=Logo></h1><h1>Tide mills</h1>Clay"),
    ],
)
def test_a_pages_title_is_found(load, name, content):
    assert next(documents(load(name, content)[0]))[1] == Document("Clay", "Tide mills")


def test_html_keeps_only_the_main_content(load):
    [page], _ = load(
        "a.html",
        "<title>Kilns | Site</title><nav><aside>Home</aside></nav><main><h1>Kilns</h1><script>x()"
        "</script><p>Clay <b>hard</b>ens\n&amp; cracks</p><ul><li>Glaze<li>Fire</ul></main>Legal",
    )
    assert next(documents([page]))[1] == Document("Clay hardens & cracks\n\nGlaze\n\nFire", "Kilns")


def test_folder_in_name_order_without_hidden_or_foreign_files(tmp_path, capsys):
    for name in ("b.txt", "a.txt", "sub/c.md", ".git/d.txt", ".e.txt", "f.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Clay")
    found = [record.id for record in read([tmp_path])]
    assert found == [str(tmp_path / name) for name in ("a.txt", "b.txt", "sub/c.md")]
    assert "left out: 1" in capsys.readouterr().err


def test_a_missing_path_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(IndexerError, match=r"gone\.csv does not exist"):
        read([__file__, tmp_path / "gone.csv"])
    with pytest.raises(BadRecord, match="No file in this folder"):
        list(read([tmp_path]))


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=40)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.lists(values, max_size=5), st.sampled_from([None, 1]), st.integers(1, 30))
def test_json_arrays_survive_any_window(tmp_path_factory, items, indent, size):
    rows = [{"id": str(n), "value": item} for n, item in enumerate(items)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_file, "PIECE", size)
        patch.setattr(json_records, "BLOCK", size)
        path = tmp_path_factory.getbasetemp() / "window.json"
        records, errors = read_file(path, json.dumps(rows, indent=indent), format="json")
    assert ([record.fields for record in records], errors) == (rows, [])


@settings(max_examples=60)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_survive_a_table(tmp_path_factory, cells, separator):
    rows = [{"id": str(n), "title": a, "text": b} for n, (a, b) in enumerate(cells)]
    content = table(rows, delimiter=separator, quoting=csv.QUOTE_ALL)
    records, errors = read_file(tmp_path_factory.getbasetemp() / "cells.csv", content)
    assert ([record.fields for record in records], errors) == (rows, [])


@settings(max_examples=60)
@given(st.sampled_from(sorted(SAVED_AS)), st.integers(0, 200), st.binary(max_size=6))
def test_damage_never_crashes_or_passes_in_silence(tmp_path_factory, name, at, damage):
    content = SAVED_AS[name].encode()
    path = tmp_path_factory.getbasetemp() / name
    records, errors = read_file(path, content[:at] + damage + content[at:])
    assert records or errors
