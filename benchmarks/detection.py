"""How often the language of real paragraphs is detected, on the Debian Administrator's Handbook.

    python -m benchmarks.detection /usr/share/doc/debian-handbook/html

A paragraph's language is that of its translation. One that was left in English is not counted.
"""

import re
from pathlib import Path

import typer
from selectolax.lexbor import LexborHTMLParser

from indexer import Document
from indexer.text.cleaning import clean
from indexer.text.detection import detect

TRANSLATIONS = ["en-US", "de-DE", "es-ES", "fr-FR", "it-IT", "ja-JP", "nl-NL", "pt-BR", "zh-CN"]
WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d\u3040-\u9fff]+")
FEWEST_WORDS, UNTRANSLATED = 20, 0.7


def paragraphs(page: Path) -> list[str]:
    nodes = LexborHTMLParser(page.read_text("utf-8")).css("div.para")
    return [" ".join(node.text().split()) for node in nodes]


def main(folder: Path) -> None:
    print("| Language | Paragraphs | Right |\n|---|--:|--:|")
    for name in TRANSLATIONS:
        verdicts = []
        for page in sorted((folder / name).glob("*.html")):
            english = set(WORD.findall(" ".join(paragraphs(folder / "en-US" / page.name))))
            for text in paragraphs(page):
                words = WORD.findall(text)
                is_translated = sum(word in english for word in words) < UNTRANSLATED * len(words)
                if len(words) >= FEWEST_WORDS and (is_translated or name == "en-US"):
                    verdicts.append(detect(clean(Document(text)), "en") == name[:2])
        print(f"| {name[:2]} | {len(verdicts):,} | {sum(verdicts) / len(verdicts):.1%} |")


if __name__ == "__main__":
    typer.run(main)
