"""Parts of speech: spaCy's trained taggers, compiled to run without spaCy, and Sudachi."""
