"""Reading the files of `train-phrases`."""

from pathlib import Path

import numpy as np
import pytest

from indexer import IndexerError
from indexer.extraction.papers.phrase_vectors import load_vectors

# Saved by gensim, as release 0.1.0 saved them, but with 4 dimensions and 32 buckets.
FORMAT_1 = Path(__file__).parents[1] / "format1" / "phrases.bin"


def test_a_file_of_format_1_gives_the_vectors_that_it_gave():
    expected = [
        [0.014689, 0.020114, -0.028922, -0.000483],
        [0.060939, 0.016915, -0.02354, 0.009518],
    ]
    vectors = load_vectors(str(FORMAT_1))(["heat pump", "wärme pumpe"])
    assert vectors == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize("size", [0, 50, 110, 400])
def test_a_file_that_is_cut_short_is_refused(tmp_path, size):
    (file := tmp_path / "phrases.bin").write_bytes(FORMAT_1.read_bytes()[:size])
    with pytest.raises(IndexerError, match="Cannot read"):
        load_vectors(str(file))
