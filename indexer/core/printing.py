"""Making users' text safe to print on a terminal or in a log."""


def printable(text: str, limit: int = 300) -> str:
    shown = "".join(c if c.isprintable() else " " for c in text[:limit])
    return shown + "…" * (len(text) > limit)


def escaped(text: str) -> str:
    """Replace control characters with escape sequences, so that a terminal prints them as text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
