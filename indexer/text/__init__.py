"""Raw text to tagged words: cleaning, languages, words, tags and keys."""
