"""Index mappings, as JSON that any client can send."""

import json
from pathlib import Path
from typing import Any


def load(name: str) -> dict[str, Any]:
    """A fresh copy of `NAME.json`, which the caller may change."""
    mapping: dict[str, Any] = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
    return mapping
