"""PDF, Word, reStructuredText and e-mail files. All sample texts are model-written."""

import gzip
import io
import zipfile
import zlib
from email.message import EmailMessage

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.reading import read
from tests.processes import run_cli
from tests.reading.test_formats import read_file

TITLE, TEXT = "Tide mills", "A tide mill stores sea water in a pond."
PAGE = b"BT /F 24 Tf 72 700 Td (%s) Tj /F 11 Tf 0 -40 Td (%s) Tj ET" % (
    TITLE.encode(),
    TEXT.encode(),
)


def pdf(content=PAGE, *, filters=b"", trailer=b""):
    """A page with this content. Readers rebuild the table of offsets that it lacks."""
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d%s>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R%s>>\n%%%%EOF"
    ) % (len(content), filters, content, trailer)


def word():
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading(TITLE, 0)
    document.add_table(1, 1).cell(0, 0).text = TEXT
    document.save(saved)
    return saved.getvalue()


def mail(text=TEXT, **options):
    message = EmailMessage()
    message["Subject"], message["Date"] = TITLE, "Tue, 4 Mar 2025 09:12:44 +0000"
    message.set_content(text, **options)
    message.add_attachment(b"unread", maintype="application", subtype="octet-stream")
    return bytes(message)


def archive(name, content):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr(name, content)
    return saved.getvalue()


RST = f"""{TITLE}
~~~~~~~~~~

.. note to self

.. glossary::

   A :term:`tide mill` stores *sea*
   water in a pond.
"""
GOOD = {
    "a.pdf": pdf(),
    "a.PDF.gz": gzip.compress(pdf()),
    "unnamed": pdf(),
    "a.docx": word(),
    "a.rst": RST.encode(),
    "a.eml": mail(),
    "base64.eml": mail(cte="base64", charset="cp1252"),
    "html.eml": mail(f"<style>p {{}}</style><p>{TEXT}</p>", subtype="html"),
}


@pytest.mark.parametrize("name", GOOD)
def test_each_format_gives_the_title_and_the_text(tmp_path, name):
    [record], errors = read_file(tmp_path / name, GOOD[name])
    assert (record.fields["title"], errors) == (TITLE, [])
    assert record.fields["text"].removeprefix(TITLE).strip() == TEXT


def test_a_mailbox_has_a_record_for_each_message(tmp_path):
    messages = (b"From a\nMessage-ID: <%d@example.org>\n%s\n" % (n, mail()) for n in range(2))
    records, errors = read_file(tmp_path / "a.mbox", b"".join(messages))
    assert [each.id for each in records] == ["0@example.org", "1@example.org"] and not errors
    assert records[1].fields["date"] == "2025-03-04T09:12:44+00:00"


@pytest.mark.parametrize(
    "header",
    [
        "To: undisclosed-recipients:; x",
        "To: (x) .a <a@example.org>",
        "From: root@",
        "Message-ID: <[abc@example.org]>",
        "Date: yesterday",
        "Date: 4 Mar 2025 09:12:44 +99999999999999999999",
    ],
)
def test_a_malformed_header_does_not_cost_the_message(tmp_path, header):
    [record], errors = read_file(tmp_path / "a.mbox", f"From a\n{header}\n".encode() + mail())
    assert (record.fields["text"], errors) == (TEXT, [])


@pytest.mark.parametrize("start", ["", "\n", "\ufeff"])
def test_a_mail_is_read_as_it_was_written(tmp_path, start):
    to = "=?utf-8?q?Zo=C3=AB?= <z@example.org>; Bo <b@example.org>"
    [record], errors = read_file(tmp_path / "a.mbox", f"{start}From a\nTo: {to}\n\nCafé\n")
    assert record.fields["to"] == "Zoë <z@example.org>; Bo <b@example.org>"
    assert (record.fields["text"], errors) == ("Café", [])


def test_restructured_text_reads_no_other_file(tmp_path):
    (tmp_path / "secret").write_text("Hidden words")
    source = (
        f".. include:: {tmp_path}/secret\n\n.. raw:: html\n   :file: {tmp_path}/secret\n\n{TEXT}"
    )
    assert read_file(tmp_path / "a.rst", source)[0][0].fields["text"] == TEXT


LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/ID[<00><00>]" % (
    b"1" * 64,
    b"2" * 64,
)
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
BAD = {
    "scan.pdf": (pdf(b"0 0 100 100 re f"), "If it is a scan"),
    "locked.pdf": (pdf(trailer=LOCK), "encrypted"),
    "cut.pdf": (pdf()[:60], "damaged"),
    "empty.pdf": (b"", "damaged"),
    "locked.docx": (OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "old.docx": (OLE, "old Office"),
    "cut.docx": (word()[:2000], "damaged"),
    "sheet.docx": (archive("xl/workbook.xml", "<a/>"), "no Word document"),
    "locked.eml": (b"Content-Type: application/pkcs7-mime\n\nAAAA", "encrypted"),
    "prose.eml": (TEXT.encode(), "no e-mail"),
}


def test_each_bad_file_names_its_cause_and_the_others_go_on(tmp_path):
    others = {"good.pdf": pdf(), "a.png": b"", "b.png": b"", "c.xlsx": b"", "~$good.docx": b"x"}
    for name, content in ({name: each for name, (each, _) in BAD.items()} | others).items():
        (tmp_path / name).write_bytes(content)
    result = run_cli("extract", tmp_path, check=False)
    assert result.returncode == 1 and "tide mill" in result.stdout.lower()
    causes = dict(line.partition(": ")[::2] for line in result.stderr.splitlines())
    assert [
        name for name, (_, cause) in BAD.items() if cause not in causes[str(tmp_path / name)]
    ] == []
    assert causes[str(tmp_path)].endswith("left out: 3 (2 .png, 1 .xlsx)")


@pytest.mark.slow
def test_a_small_file_that_unpacks_to_too_much_is_refused(tmp_path):
    packer = zlib.compressobj(1)
    packed = b"".join([*(packer.compress(b" " * 10**8) for _ in range(30)), packer.flush()])
    bombs = {
        "a.pdf": pdf(zlib.compress(packed), filters=b"/Filter[/FlateDecode/FlateDecode]"),
        "a.docx": archive("word/document.xml", b" " * 150_000_000),
        "a.eml.gz": gzip.compress(b"Subject: a\n\n") + gzip.compress(b" " * 10**8) * 30,
    }
    for name, content in bombs.items():
        records, [error] = read_file(tmp_path / name, content)
        assert not records and "unpacks to over" in error
    assert list(read_file(tmp_path / "next.pdf", pdf())[0])


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.rst", "a.eml"])
def test_any_damage_gives_a_record_or_a_message(tmp_path, name):
    @settings(max_examples=25)
    @given(st.integers(0, len(GOOD[name])), st.integers(0, 40), st.binary(max_size=8))
    def check(place, lost, junk):
        (tmp_path / name).write_bytes(GOOD[name][:place] + junk + GOOD[name][place + lost :])
        errors = []
        assert len(list(read([tmp_path / name], on_error=errors.append))) + len(errors) == 1

    check()
