"""How fast each file format is read, on the same text in all of them.

    python -m benchmarks.formats FILE.html

The page is converted by Chromium, python-docx and the standard library. Each file is read
once before it is timed, so that no library's start-up counts.
"""

import shutil
import subprocess
import tempfile
import time
from email.message import EmailMessage
from pathlib import Path

import docx
import typer

from benchmarks.measure import one_thread
from indexer import Extractor
from indexer.reading import documents, read


def convert(page: Path, folder: Path) -> list[Path]:
    [(_, (text, title))] = documents(read([page]))
    word, mail = docx.Document(), EmailMessage()
    word.add_heading(title, 0)
    for paragraph in text.split("\n\n"):
        word.add_paragraph(paragraph)
    word.save(str(folder / "page.docx"))
    mail["Subject"] = title
    mail.set_content(text)
    (folder / "page.eml").write_bytes(bytes(mail))
    (folder / "page.rst").write_text(f"{title}\n{'=' * len(title)}\n\n{text}")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking"]
    command = [shutil.which("chromium") or "chrome", *flags, "--no-pdf-header-footer"]
    subprocess.run(
        [*command, f"--print-to-pdf={folder / 'page.pdf'}", page.resolve().as_uri()],
        capture_output=True,
        check=True,
    )
    return [page, *sorted(folder.iterdir())]


def main(page: Path) -> None:
    one_thread()
    extractor, first = Extractor().load(), set()
    print("| Format | Characters | Reading, per second | Extracting | Top 10 shared with HTML |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for file in convert(page, Path(folder)):
            list(read([file]))
            started = time.perf_counter()
            [(_, document)] = documents(read([file]))
            was_read = time.perf_counter()
            keys = {each.key for each in next(extractor.extract_many([document]))}
            size, first = len(document.text), first or keys
            speeds = (size / (was_read - started), size / (time.perf_counter() - was_read))
            cells = (f"{number:,.0f}" for number in (size, *speeds, len(keys & first)))
            print("|", " | ".join([file.suffix, *cells]), "|")


if __name__ == "__main__":
    typer.run(main)
