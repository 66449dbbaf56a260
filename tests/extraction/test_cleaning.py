import unicodedata

import pytest

from indexer import Document
from indexer.text.characters import normal_form
from indexer.text.cleaning import clean
from indexer.text.languages import LANGUAGES
from indexer.text.mending import mend
from indexer.text.tokens import split

ENGLISH = LANGUAGES["en"]


def read(text, title=""):
    return mend(clean(Document(text, title)).text, ENGLISH)


@pytest.mark.parametrize(
    ("raw", "prose"),
    [
        ("<p>A <b>heat</b> pump</p><p>Filter</p>", "A heat pump\nFilter"),
        ("<td>Unit price</td><td>Due date</td>", "Unit price\nDue date"),
        ('<a href="/a">Home page</a> <a href="/b">Contact form</a>', "Home page\nContact form"),
        ("Text<script>if (a<b) run()</script><!-- note --><style>p{}</style>", "Text"),
        ("caf&eacute;&nbsp;menu &amp; bar", "café menu & bar"),
        ("&lt;p&gt;Escaped markup&lt;/p&gt;", "Escaped markup"),
        ("if x<5 and y>3, or a < b", "if x<5 and y>3, or a < b"),
        ("R&D and AT&T?a=1&copy=2", "R&D and AT&T?a=1&copy=2"),
        ("the **heat** _pump_ and `a_b_c`", "the heat pump and a_b_c"),
        ("a [heat pump](a_(b).md) ![photo](p.png)", "a heat pump …"),
        ("Run\n```sh\nmake all\n```\nDone", "Run\nDone"),
        ("see https://a.example/b?c=d or me@a.example now", "see … or … now"),
        ("see example.com/help and /etc/app/app.conf", "see … and …"),
        ("ASP.NET, Node.js and TCP/IP", "ASP.NET, Node.js and TCP/IP"),
        ("ﬁle trans\xadport\ufeff Acme™", "file transport Acme"),
        ("smoke\u200balarm pass\u200bword", "smoke alarm password"),
        ("cre\u0300me", "crème"),
        ("\x1b[32mgreen\x1b[0m text", "green text"),
        ("nul\0 and lone \ud800surrogate", "nul and lone surrogate"),
        (
            "We spoke about the supply\r\nchain all morning.",
            "We spoke about the supply chain all morning.",
        ),
        (
            "> We spoke about the supply\n> chain all morning.",
            "We spoke about the supply chain all morning.",
        ),
        (
            "public trans-\nportation and long-\nterm plans",
            "public transportation and long-term plans",
        ),
        ("apple juice\norange juice\nolive oil", "apple juice\norange juice\nolive oil"),
        ("Dark mode\nKeyboard shortcuts", "Dark mode\nKeyboard shortcuts"),
        ("Pack these things for the trip.\n- warm winter coat or jacket\n- boots",) * 2,
    ],
)
def test_clean(raw, prose):
    assert read(raw) == prose


@pytest.mark.parametrize(
    "word", ["C++", "C#", ".NET", "Node.js", "5G", "COVID-19", "TCP/IP", "R&D", "U.S.", "O'Brien"]
)
def test_a_term_is_one_word(word):
    assert split(f"We like {word}, too", ENGLISH) == ["We ", "like ", word, ", ", "too"]


def test_a_missing_space_does_not_join_sentences():
    assert split("the end.Then more", ENGLISH) == ["the ", "end", ".", "Then ", "more"]


def test_no_run_of_marks_is_long_enough_to_stall_normalisation():
    characters = map(chr, range(0x80, 0x20000))
    marks = [c for c in characters if unicodedata.combining(unicodedata.normalize("NFKD", c)[0])]
    assert len(normal_form("NFKC", "a" + "".join(marks) * 300 + " b")) < 70
    assert normal_form("NFKC", "ｶﾞｽ cafe\u0301") == "ガス café"
