"""Public benchmark data, for the tests that can use it where it lies beside the project."""

import gzip
import json
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
needs_data = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs the public data sets in ../shared"
)


def rows(name):
    path = SHARED / name
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
