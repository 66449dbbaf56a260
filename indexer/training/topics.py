"""Fit the weights by which topics are learnt and assigned, and write vocabulary/weights.json.

    python -m indexer.training.topics FILE... [--narrow FILE]... [--vocabulary TERMS]

Each file is a corpus whose documents have the tags that people gave them, as "keyphrases". With
`--vocabulary`, the tags are its terms, and the weights for controlled vocabularies are fitted.
A `--narrow` corpus is about one subject, and helps to fit the weights of broad terms alone.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import expit, logit

from indexer.core.arrays import Bools, Floats
from indexer.core.batching import batched
from indexer.core.options import Options
from indexer.extraction.method import Signals
from indexer.extraction.pipeline import text_reader
from indexer.reading.labels import read_labelled
from indexer.text.cleaning import clean
from indexer.text.languages import LANGUAGES
from indexer.text.stems import tag_key
from indexer.vocabulary import Vocabulary, learning, read_vocabulary, weights
from indexer.vocabulary.assignment import use_signals
from indexer.vocabulary.controlled import ControlledScorer
from indexer.vocabulary.terms import terms_of

SHRINKAGE = 1e-5
LEAST_CHANCE = 0.09
"""A controlled term is assigned if it is right at least this often."""


class Cases(NamedTuple):
    """Each field has an entry for each use of a term in a document."""

    signals: Signals
    truths: Bools
    """Whether people gave the document that term as a tag."""


def cases_of(file: Path) -> Cases:
    labelled = read_labelled(file)
    options = Options(language="en")  # Several languages would put the documents in another order.
    found = learning.survey_of([each.document for each in labelled], options)
    assert found
    terms = terms_of(found, options)
    keys = [tag_key(found.forms.spellings[forms[0]]) for forms in terms.forms]
    tags, uses = [set(map(tag_key, each.keyphrases)) for each in labelled], terms.uses
    truths = [keys[term] in tags[n] for n, term in zip(uses.documents, uses.concepts, strict=True)]
    of_terms = {f"term: {name}": values[uses.concepts] for name, values in terms.signals.items()}
    return Cases(of_terms | use_signals(uses), np.array(truths))


def controlled_cases_of(file: Path, vocabulary: Vocabulary) -> Iterator[Cases]:
    language, concepts = LANGUAGES[vocabulary.language], vocabulary.active
    reader, scorer = text_reader(language), ControlledScorer(concepts, language)
    for part in batched(read_labelled(file), max_count=500):
        documents, numbers, signals = scorer.signals(
            reader.read([clean(each.document) for each in part])
        )
        tags = [set(map(tag_key, each.keyphrases)) for each in part]
        pairs = zip(documents, numbers, strict=True)
        yield Cases(signals, np.array([tag_key(concepts[c].label) in tags[d] for d, c in pairs]))


def fit(corpora: Sequence[Cases], held: Mapping[str, float] | None = None) -> dict[str, float]:
    """Logistic regression, in which each corpus counts equally. `held` weights do not change."""
    names, held = ["constant", *corpora[0].signals], held or {}
    table = np.vstack(
        [np.column_stack([np.ones(len(c.truths)), *c.signals.values()]) for c in corpora]
    )
    truths = np.concatenate([each.truths for each in corpora])
    importance = np.concatenate([np.full(len(c.truths), 1 / len(c.truths)) for c in corpora])

    def loss(fitted: Floats) -> tuple[float, Floats]:
        odds = table @ fitted
        value = importance @ (np.logaddexp(0, odds) - truths * odds) + SHRINKAGE * fitted @ fitted
        return value, (importance * (expit(odds) - truths)) @ table + 2 * SHRINKAGE * fitted

    bounds = [(held.get(name), held.get(name)) for name in names]
    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, best.round(2).tolist(), strict=True))


def main(
    files: list[Path], narrow: list[Path] | None = None, vocabulary: Path | None = None
) -> None:
    target = Path(weights.__file__).with_suffix(".json")
    fitted = json.loads(target.read_text())
    if vocabulary:
        terms = read_vocabulary(vocabulary)
        found = fit([cases for file in files for cases in controlled_cases_of(file, terms)])
        fitted["controlled"] = found | {
            "constant": round(found["constant"] - logit(LEAST_CHANCE), 2)
        }
    else:
        corpora = list(map(cases_of, files))
        broad = [name for name in corpora[0].signals if name.startswith("term: broad")]
        general = fit(corpora, dict.fromkeys(broad, 0.0))
        held = {name: weight for name, weight in general.items() if name not in broad}
        uses = fit([*corpora, *map(cases_of, narrow or ())], held)
        fitted["term"] = {k.removeprefix("term: "): uses.pop(k) for k in list(uses) if ":" in k}
        fitted["use"] = uses
    target.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
