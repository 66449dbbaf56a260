"""The names that the docs show, and the commands of an install that has no extras."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import indexer

# Runs the command as if no extra were installed.
BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["nltk", "pytrec_eval", "networkx", "matplotlib", "torch"]))
from indexer.cli import main
main()
"""


def on_a_base_install(*arguments):
    command = [sys.executable, "-c", BASE_INSTALL, *arguments]
    return subprocess.run(command, input="Solar panels", capture_output=True, text=True)


def test_the_documented_names_import(tmp_path):
    from indexer import Extractor, IndexerError
    from indexer.extraction.keys import phrase_key
    from indexer.reading import BadRecord, documents, read

    (file := tmp_path / "a.txt").write_text("Solar panels")
    [(_, document)] = documents(read([file]))
    assert Extractor().extract(document.text)[0].key == phrase_key("Solar-Panels", "en")
    assert issubclass(BadRecord, IndexerError)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("evaluate keyphrases -", "evaluate"),
        ("evaluate search .", "evaluate"),
        ("explain - --graphml unwritten.graphml", "explain"),
    ],
)
def test_a_missing_extra_is_named(command, extra):
    result = on_a_base_install(*command.split())
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert f"pip install 'keyphrase-indexer[{extra}]'" in result.stderr


def test_explain_needs_no_extra_to_print():
    assert "Solar panels" in on_a_base_install("explain", "-").stdout


def test_no_two_classes_share_a_name():
    trees = (ast.parse(file.read_text()) for file in Path(indexer.__path__[0]).rglob("*.py"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
