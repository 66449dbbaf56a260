"""Keyphrase extraction: finding a tagged text's candidates, ranking them and labelling them."""
