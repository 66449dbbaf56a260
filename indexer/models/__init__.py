"""Fetching and running models: the tagger's network and the encoders."""
