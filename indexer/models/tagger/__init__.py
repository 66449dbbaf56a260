"""Small part-of-speech taggers, distilled from spaCy's and run without spaCy."""
