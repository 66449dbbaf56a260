"""spaCy's trained part-of-speech taggers, compiled to run without spaCy."""
