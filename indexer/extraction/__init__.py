"""Text in, keyphrases out: clean, tag, find candidates, embed, rank and label."""
